import { blake3 } from "@noble/hashes/blake3.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { keccak_256 } from "@noble/hashes/sha3.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { malformed } from "./fault.js";

/** Lower-case hexadecimal after `0x`. */
export type Hex = `0x${string}`;

/** Bytes in memory, a `File` or `Blob`, or a stream such as Node's `createReadStream` gives. */
export type Bytes = Uint8Array | Blob | AsyncIterable<Uint8Array>;

export const toHex = (bytes: Uint8Array): Hex => `0x${bytesToHex(bytes)}`;
export const fromHex = (hex: Hex): Uint8Array => hexToBytes(hex.slice(2));

/** `value` as `length` big-endian bytes. */
export const bigEndian = (value: number | Hex, length: number): Hex =>
  `0x${BigInt(value)
    .toString(16)
    .padStart(length * 2, "0")}`;

const HASHES = { blake3, sha256, keccak256: keccak_256 };
export const ALGORITHMS = ["blake3", "sha256", "keccak256"] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

/** The hash of `parts`, joined. */
export function hash(algorithm: Algorithm, ...parts: (Uint8Array | Hex)[]): Hex {
  const state = HASHES[algorithm].create();
  for (const part of parts) state.update(typeof part === "string" ? fromHex(part) : part);
  return toHex(state.digest());
}

/** The hash of all of `source`, in constant memory. */
export async function hashStream(algorithm: Algorithm, source: Bytes | string): Promise<Hex> {
  const state = HASHES[algorithm].create();
  for await (const chunk of chunks(source)) state.update(chunk);
  return toHex(state.digest());
}

const CHUNK = 1 << 20;

/** `source` in pieces. A string stands for its UTF-8. */
export async function* chunks(source: Bytes | string): AsyncGenerator<Uint8Array> {
  if (typeof source === "string") {
    if (/\p{Cs}/u.test(source)) throw malformed("the text holds a lone surrogate, so it has no UTF-8 form");
    yield* chunks(utf8ToBytes(source));
  } else if (ArrayBuffer.isView(source)) {
    for (let at = 0; at < source.length; at += CHUNK) yield source.subarray(at, at + CHUNK);
  } else if (source instanceof Blob) {
    for (let at = 0; at < source.size; at += CHUNK) {
      yield new Uint8Array(await source.slice(at, at + CHUNK).arrayBuffer());
    }
  } else if (Symbol.asyncIterator in Object(source)) {
    yield* source;
  } else {
    throw malformed("expected the contents of a file: a Uint8Array, a Blob or a stream of bytes");
  }
}
