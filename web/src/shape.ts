import { base64 } from "@scure/base";
import type { Hex } from "./bytes.js";
import { type Code, Fault, quote } from "./fault.js";
import { isObject, type Json, type JsonObject } from "./json.js";

/** A JSON value and its place in the file. Each reader returns the shape it names or throws a `Fault`. */
export class Field {
  constructor(
    readonly value: Json | undefined,
    readonly place: string,
  ) {}

  fault(problem: string, code: Code = "malformed"): Fault {
    return new Fault(code, `${this.place} ${problem}`);
  }

  private expected(shape: string): Fault {
    return this.fault(this.value === undefined ? "is missing" : `must be ${shape}`);
  }

  object(): JsonObject {
    if (!isObject(this.value)) throw this.expected("an object");
    return this.value;
  }

  get(name: string): Field {
    return new Field(this.object()[name], `${this.place}.${/^\w{1,40}$/.test(name) ? name : quote(name)}`);
  }

  /** A field that may be left out. Null counts as left out. */
  optional(name: string): Field | undefined {
    const field = this.get(name);
    return field.value === undefined || field.value === null ? undefined : field;
  }

  /** Refuses any field but `names`. */
  only(...names: string[]): void {
    const extra = Object.keys(this.object()).find((name) => !names.includes(name));
    if (extra !== undefined) throw this.fault(`must not have the field ${quote(extra)}`);
  }

  list(): Field[] {
    if (!Array.isArray(this.value)) throw this.expected("an array");
    return this.value.map((item, index) => new Field(item, `${this.place}[${index}]`));
  }

  string(): string {
    if (typeof this.value !== "string") throw this.expected("a string");
    return this.value;
  }

  count(): number {
    const { value } = this;
    if (typeof value !== "number" || !Number.isSafeInteger(value) || value < 0) {
      throw this.expected("a whole number from 0 to 2^53 - 1");
    }
    return Math.abs(value); // -0 is 0
  }

  /** Hex of `length` bytes, or of any whole number of bytes. */
  hex(length?: number): Hex {
    const text = this.string();
    if (!/^0x[\da-f]*$/i.test(text)) throw this.fault("must be hex digits after 0x");
    if (text !== text.toLowerCase())
      throw this.fault("must be in lower-case hex, but has upper-case letters");
    const digits = text.length - 2;
    if (length === undefined ? digits % 2 !== 0 : digits !== length * 2) {
      throw this.fault(
        `must have ${length ? length * 2 : "an even number of"} hex digits, but has ${digits}`,
      );
    }
    return text as Hex;
  }

  hash(): Hex {
    return this.hex(32);
  }

  hashes(): Hex[] {
    return this.list().map((item) => item.hash());
  }

  base64(): Uint8Array {
    const text = this.string();
    try {
      const bytes = base64.decode(text);
      if (base64.encode(bytes) === text) return bytes;
    } catch {
      // Refused below, like a spelling that decodes but is not the canonical one.
    }
    throw this.fault("must be canonical padded base64");
  }

  /** One of `names`; any other string fails with `code`. */
  oneOf<Name extends string>(names: readonly Name[], code: Code): Name {
    const text = this.string();
    const name = names.find((known) => known === text);
    if (name === undefined) throw this.fault(`is ${quote(text)}, which this verifier does not know`, code);
    return name;
  }

  /** Requires `"v": 1` of this object. */
  versionOne(): void {
    const field = this.get("v");
    const version = field.count();
    if (version === 0) throw field.fault("must be 1");
    if (version > 1) throw field.fault(`is ${version}, which needs a newer verifier`, "unsupported_version");
  }
}
