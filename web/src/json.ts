/**
 * The strict JSON reader. `JSON.parse` keeps the last of two equal keys and rounds long integers, so two
 * different documents would share a hash. This reader refuses both.
 */
import { utf8ToBytes } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";
import { CutShort, type Fault, malformed, quote } from "./fault.js";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** Levels of nesting in a stamped document or in disclosed content. */
export const DOCUMENT_DEPTH = 100;
/** Levels of nesting in a receipt or run file: an event's body, and what wraps it. */
export const FILE_DEPTH = 104;

export const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The RFC 8785 form of `value`, as UTF-8. */
export const jcs = (value: Json): Uint8Array => utf8ToBytes(canonicalize(value) ?? "");

/** Reads the one value in `text`. Objects have no prototype. `firstLine` only numbers the errors. */
export function parseJson(text: string, maxDepth: number, firstLine = 1): Json {
  return new Parser(text, maxDepth, firstLine).document();
}

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
/** What is left of a text that stops between two values, or inside a word, a number or an escape. */
const UNFINISHED = /^[\w.+\\-]{0,5}$/;
const WORDS = [
  ["true", true],
  ["false", false],
  ["null", null],
] as const;

export const isSpace = (unit: number): boolean =>
  unit === 0x20 || unit === 0x0a || unit === 0x0d || unit === 0x09;

/** Whether what JCS prints for `value` is the same whole number as `literal`. */
function keepsItsValue(literal: string, value: number): boolean {
  if (Number.isSafeInteger(value)) return true;
  const [mantissa = "", exponent = "0"] = String(value).split("e+");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return literal === whole + fraction.padEnd(Number(exponent), "0");
}

class Parser {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly maxDepth: number,
    private readonly firstLine: number,
  ) {}

  document(): Json {
    const value = this.value(0);
    if (this.peek() !== undefined) throw this.unexpected("the end");
    return value;
  }

  private value(depth: number): Json {
    const first = this.peek();
    if (first === '"') return this.string();
    if (first === "{" || first === "[") {
      if (depth === this.maxDepth) throw this.fail(`nested deeper than ${this.maxDepth} levels`);
      this.at++;
      return first === "{" ? this.object(depth + 1) : this.array(depth + 1);
    }
    for (const [word, value] of WORDS) {
      if (this.text.startsWith(word, this.at)) {
        this.at += word.length;
        return value;
      }
    }
    return this.number();
  }

  private object(depth: number): JsonObject {
    const object = Object.create(null) as JsonObject;
    if (this.take("}")) return object;
    do {
      if (this.peek() !== '"') throw this.unexpected("a key in double quotes");
      const start = this.at;
      const key = this.string();
      if (key in object) throw this.fail(`the key ${quote(key)} appears twice`, start);
      if (!this.take(":")) throw this.unexpected("a colon");
      object[key] = this.value(depth);
    } while (this.take(","));
    if (!this.take("}")) throw this.unexpected("a comma or }");
    return object;
  }

  private array(depth: number): Json[] {
    const array: Json[] = [];
    if (this.take("]")) return array;
    do array.push(this.value(depth));
    while (this.take(","));
    if (!this.take("]")) throw this.unexpected("a comma or ]");
    return array;
  }

  private string(): string {
    const start = this.at++;
    for (let unit; (unit = this.text.charCodeAt(this.at)) !== 0x22;) {
      if (unit === 0x5c) {
        ESCAPE.lastIndex = this.at;
        if (!ESCAPE.test(this.text)) throw this.fail("a backslash starts no valid escape");
        this.at = ESCAPE.lastIndex;
      } else if (unit >= 0x20) {
        this.at++;
      } else {
        throw this.unexpected("a closing quote");
      }
    }
    const value = JSON.parse(this.text.slice(start, ++this.at)) as string;
    if (/\p{Cs}/u.test(value)) throw this.fail("a string holds a lone surrogate", start);
    return value;
  }

  private number(): number {
    NUMBER.lastIndex = this.at;
    const [literal, fraction, exponent] = NUMBER.exec(this.text) ?? [];
    if (literal === undefined) throw this.unexpected("a JSON value");
    const value = Number(literal);
    const isInteger = fraction === undefined && exponent === undefined;
    if (!Number.isFinite(value) || (isInteger && !keepsItsValue(literal, value))) {
      throw this.fail(`canonical JSON cannot keep the number ${quote(literal)}; send it as a string`);
    }
    this.at += literal.length;
    return value;
  }

  /** The next character that is not white space. */
  private peek(): string | undefined {
    while (isSpace(this.text.charCodeAt(this.at))) this.at++;
    return this.text[this.at];
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private unexpected(wanted: string): Fault {
    const found = this.text[this.at];
    return this.fail(`expected ${wanted}, but ${found ? `found ${quote(found)}` : "the text is cut short"}`);
  }

  private fail(problem: string, at = this.at): Fault {
    const lines = this.text.slice(0, at).split("\n");
    const column = (lines.at(-1)?.length ?? 0) + 1;
    const message = `line ${this.firstLine + lines.length - 1}, column ${column}: ${problem}`;
    return UNFINISHED.test(this.text.slice(at)) ? new CutShort(message) : malformed(message);
  }
}
