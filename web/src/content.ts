/** What the caller hands in beside a receipt: the stamped file, or an event's disclosed content. */
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { type Bytes, hash, type Hex, hashStream } from "./bytes.js";
import { textOf } from "./documents.js";
import type { RunEvent } from "./event.js";
import { Fault, malformed, quote } from "./fault.js";
import { DOCUMENT_DEPTH, isObject, jcs, type Json, parseJson } from "./json.js";
import type { StampKind, Subject } from "./receipt.js";
import { Field } from "./shape.js";

const MAX_JSON_BYTES = 64 << 20;

/** The digest of `source` as a JSON document, or the reason why it is not one. */
async function jsonDigest(source: Bytes | string): Promise<Hex | Fault> {
  const tooLarge = malformed("a JSON document is larger than the limit of 64 MiB");
  try {
    let text = "";
    let bytes = 0;
    for await (const piece of textOf(source)) {
      if ((bytes += utf8ToBytes(piece).length) > MAX_JSON_BYTES) throw tooLarge;
      text += piece;
    }
    return hash("blake3", jcs(parseJson(text, DOCUMENT_DEPTH)));
  } catch (error) {
    if (error instanceof Fault && error !== tooLarge) return error;
    throw error;
  }
}

/** The digest that a stamp of `kind` holds for `file`. */
export async function fileDigest(kind: StampKind, file: Bytes): Promise<Hex> {
  if (kind !== "json") return hashStream(kind, file);
  const digest = await jsonDigest(file);
  if (digest instanceof Fault) throw malformed(`the stamped document is not strict JSON: ${digest.message}`);
  return digest;
}

/** What stands in for content in an event's body, under `input`, `output` and `private.NAME`. */
export function commitmentsOf({ body }: RunEvent): Map<string, Json> {
  const named = isObject(body.private) ? Object.entries(body.private) : [];
  const all = [
    ["input", body.input],
    ["output", body.output],
    ...named.map(([name, value]) => [`private.${name}`, value] as const),
  ] as const;
  return new Map(all.flatMap(([name, value]) => (isObject(value) ? [[name, value]] : [])));
}

export interface Opening {
  name: string;
  source: Bytes | string;
  salt: Hex;
  form: "bytes" | "json";
  commitment: Hex;
}

/** Pairs each piece of `content` with its salt and commitment. Asking for the impossible is no tampering. */
export function openingsOf(subject: Subject, content: Map<string, Bytes | string>): Opening[] {
  return [...content].map(([name, source]) => {
    if (subject.type !== "event") throw malformed("content can be checked against an event's receipt only");
    const committed = commitmentsOf(subject.event).get(name);
    const salt = subject.salts.get(name);
    if (committed === undefined) throw malformed(`the event commits to no content named ${quote(name)}`);
    if (!salt) throw malformed(`the receipt does not disclose the salt for ${quote(name)}`);
    const field = new Field(committed, `the event's ${quote(name)}`);
    const form = field.get("form").oneOf(["bytes", "json"], "malformed");
    return { name, source, salt, form, commitment: field.get("commitment").hash() };
  });
}

export async function checkOpening({ name, source, salt, form, commitment }: Opening): Promise<void> {
  const digest = form === "bytes" ? await hashStream("blake3", source) : await jsonDigest(source);
  if (digest instanceof Fault || hash("keccak256", salt, digest) !== commitment) {
    const why = digest instanceof Fault ? ` (it is not strict JSON: ${digest.message})` : "";
    throw new Fault(
      "content_mismatch",
      `the content given for ${quote(name)} is not what was recorded${why}`,
    );
  }
}
