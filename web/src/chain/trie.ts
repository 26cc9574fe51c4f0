/** Inclusion proofs in Ethereum's Merkle Patricia tries, as EIP-1186 returns them. */
import { decode, type NestedUint8Array } from "@ethereumjs/rlp";
import { fromHex, hash, type Hex, toHex } from "../bytes.js";

type Rlp = Uint8Array | NestedUint8Array;

/** Null unless `bytes` is exactly one canonical RLP item. */
export function decodeRlp(bytes: Uint8Array): Rlp | null {
  try {
    return bytes.length > 0 ? decode(bytes) : null;
  } catch {
    return null;
  }
}

/** The nibbles of a hex-prefix path, and whether it ends in a value. Null if the prefix is not valid. */
function readPath(encoded: Rlp | undefined): { nibbles: string; isLeaf: boolean } | null {
  if (!(encoded instanceof Uint8Array)) return null;
  const [, prefix, nibbles] = /^0x(00|1|20|3)(.*)$/.exec(toHex(encoded)) ?? [];
  return nibbles === undefined ? null : { nibbles, isLeaf: prefix === "20" || prefix === "3" };
}

/**
 * The value under `keccak256(key)` in the trie with this `root`. Null unless `proof` is exactly the nodes from
 * the root to that value: a proof of absence, a missing node and a spare node all give null.
 */
export function provenValue(root: Hex, key: Hex, proof: readonly Hex[]): Uint8Array | null {
  let rest = hash("keccak256", key).slice(2);
  let used = 0;

  /** A child is named by its hash or, when its encoding is shorter than a hash, stands in its parent. */
  const follow = (child: Rlp | undefined): Rlp | null => {
    if (!(child instanceof Uint8Array)) return child ?? null;
    const encoded = proof[used++];
    return encoded && hash("keccak256", encoded) === toHex(child) ? decodeRlp(fromHex(encoded)) : null;
  };

  for (let node = follow(fromHex(root)); Array.isArray(node);) {
    if (node.length === 17 && rest !== "") {
      node = follow(node[Number.parseInt(rest.charAt(0), 16)]);
      rest = rest.slice(1);
      continue;
    }
    const [encodedPath, child] = node;
    const path = node.length === 2 ? readPath(encodedPath) : null;
    if (!path || !rest.startsWith(path.nibbles)) return null;
    rest = rest.slice(path.nibbles.length);
    if (path.isLeaf)
      return rest === "" && used === proof.length && child instanceof Uint8Array ? child : null;
    if (path.nibbles === "") return null;
    node = follow(child);
  }
  return null;
}
