/** What the caller hands in beside a receipt: the stamped file, or an event's disclosed content. */
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { type Bytes, chunks, hash, type Hex, hashStream } from "./bytes.js";
import { textOf } from "./documents.js";
import type { RunEvent, Salts } from "./event.js";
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

/** A commitment whose salt a receipt discloses. */
export interface Disclosed {
  name: string;
  salt: Hex;
  form: "bytes" | "json";
  commitment: Hex;
}

export interface Opening extends Disclosed {
  source: Bytes | string;
}

function readCommitment(name: string, committed: Json): Pick<Disclosed, "form" | "commitment"> {
  const field = new Field(committed, `the event's ${quote(name)}`);
  const form = field.get("form").oneOf(["bytes", "json"], "malformed");
  return { form, commitment: field.get("commitment").hash() };
}

/** Pairs each piece of `content` with its salt and commitment. Asking for the impossible is no tampering. */
export function openingsOf(subject: Subject, content: Map<string, Bytes | string>): Opening[] {
  return [...content].map(([name, source]) => {
    if (subject.type !== "event") throw malformed("content can be checked against an event's receipt only");
    const committed = commitmentsOf(subject.event).get(name);
    const salt = subject.salts.get(name);
    if (committed === undefined) throw malformed(`the event commits to no content named ${quote(name)}`);
    if (!salt) throw malformed(`the receipt does not disclose the salt for ${quote(name)}`);
    return { name, source, salt, ...readCommitment(name, committed) };
  });
}

export async function checkOpening({ name, source, salt, form, commitment }: Opening): Promise<void> {
  const digest = form === "bytes" ? await hashStream("blake3", source) : await jsonDigest(source);
  if (digest instanceof Fault || !opens(digest, { salt, commitment })) {
    const why = digest instanceof Fault ? ` (it is not strict JSON: ${digest.message})` : "";
    throw new Fault(
      "content_mismatch",
      `the content given for ${quote(name)} is not what was recorded${why}`,
    );
  }
}

/** The commitments of `event` for which `salts` has a salt. */
export function disclosedIn(event: RunEvent, salts: Salts): Disclosed[] {
  return [...commitmentsOf(event)].flatMap(([name, committed]) => {
    const salt = salts.get(name);
    try {
      return salt ? [{ name, salt, ...readCommitment(name, committed) }] : [];
    } catch (error) {
      // A value that is not a commitment is one that no content can open.
      if (error instanceof Fault) return [];
      throw error;
    }
  });
}

/** Whether content with this digest is what was committed to. */
export const opens = (digest: Hex, { salt, commitment }: Pick<Disclosed, "salt" | "commitment">): boolean =>
  hash("keccak256", salt, digest) === commitment;

/** Every commitment whose salt is disclosed. Content cannot be checked without any. */
export function disclosedCommitments(subject: Subject): Disclosed[] {
  if (subject.type !== "event") throw malformed("content can be checked against an event's receipt only");
  const disclosed = disclosedIn(subject.event, subject.salts);
  if (disclosed.length === 0) throw malformed("the receipt discloses no salt, so no content can be checked");
  return disclosed;
}

/** Content may be JSON in UTF-16, which takes twice the bytes. */
const MAX_CONTENT_BYTES = 2 * MAX_JSON_BYTES;

/** Keeps `source` in memory, since it is hashed in two ways and a stream can be read only once. */
async function buffered(source: Bytes | string): Promise<Blob> {
  const pieces = [];
  let length = 0;
  for await (const piece of chunks(source)) {
    length += piece.length;
    if (length > MAX_CONTENT_BYTES) throw malformed("the content is larger than the limit of 128 MiB");
    pieces.push(new Uint8Array(piece));
  }
  return new Blob(pieces);
}

/** The names of the commitments that `source` opens. It must open at least one. */
export async function namesOpenedBy(source: Bytes | string, disclosed: Disclosed[]): Promise<string[]> {
  const content = await buffered(source);
  const opened = (form: Disclosed["form"], digest: Hex): string[] =>
    disclosed.filter((it) => it.form === form && opens(digest, it)).map(({ name }) => name);
  const names = opened("bytes", await hashStream("blake3", content));
  const isOversizedMatch = names.length > 0 && content.size > MAX_JSON_BYTES;
  if (disclosed.some(({ form }) => form === "json") && !isOversizedMatch) {
    const digest = await jsonDigest(content);
    if (!(digest instanceof Fault)) names.push(...opened("json", digest));
  }
  if (names.length === 0) {
    const why = "every byte of a text counts, even a final line break or a byte order mark";
    throw new Fault("content_mismatch", `the content is none of what the receipt discloses: ${why}`);
  }
  return names;
}
