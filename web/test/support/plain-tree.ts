/** RFC 9162's recursive definitions, word for word: the slow twin of src/tree.ts. */
import { type Algorithm, hash, type Hex } from "../../src/bytes.js";

function split(leaves: Hex[]): [Hex[], Hex[]] {
  let k = 1;
  while (k * 2 < leaves.length) k *= 2;
  return [leaves.slice(0, k), leaves.slice(k)];
}

export function plainRoot(leaves: Hex[], algorithm: Algorithm = "keccak256"): Hex {
  if (leaves.length <= 1) return leaves[0] ?? hash(algorithm);
  return hash(algorithm, "0x01", ...split(leaves).map((half) => plainRoot(half, algorithm)));
}

export function plainPath(index: number, leaves: Hex[], algorithm: Algorithm = "keccak256"): Hex[] {
  if (leaves.length <= 1) return [];
  const [left, right] = split(leaves);
  return index < left.length
    ? [...plainPath(index, left, algorithm), plainRoot(right, algorithm)]
    : [...plainPath(index - left.length, right, algorithm), plainRoot(left, algorithm)];
}

export function plainConsistency(old: number, leaves: Hex[], algorithm?: Algorithm, whole = true): Hex[] {
  if (old === leaves.length) return whole ? [] : [plainRoot(leaves, algorithm)];
  const [left, right] = split(leaves);
  return old <= left.length
    ? [...plainConsistency(old, left, algorithm, whole), plainRoot(right, algorithm)]
    : [...plainConsistency(old - left.length, right, algorithm, false), plainRoot(left, algorithm)];
}
