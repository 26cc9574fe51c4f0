/** Where the registry contract keeps an anchor. */
import { bigEndian, hash, type Hex } from "../bytes.js";
import type { Anchor } from "../receipt.js";

/** keccak256 of Solidity's `abi.encode`, for values of one word each. */
const hashWords = (...words: (number | Hex)[]): Hex =>
  hash("keccak256", ...words.map((word) => bigEndian(word, 32)));

/** Always derived from the origin, so that no log can borrow another's anchors. */
export function logIdOf(
  { chainId, registry, creator, generation }: Pick<Anchor, "chainId" | "registry" | "creator" | "generation">,
  origin: Hex,
): Hex {
  return hashWords(chainId, registry, creator, origin, generation);
}

/** A member's name under one of its hub's log ids. The registry knows only the hub's. */
export const memberLogId = (hubLogId: Hex, origin: Hex, generation: number): Hex =>
  hashWords(hubLogId, origin, generation);

export const slotOf = (logId: Hex, size: number, root: Hex): Hex =>
  hashWords(hashWords(logId, size, root), 0);

/** Where the registry keeps a log's head. The size is in the low 64 bits of its slot. */
export function headSlotOf(logId: Hex): { size: Hex; root: Hex } {
  const first = hashWords(logId, 1);
  return { size: first, root: bigEndian(`0x${(BigInt(first) + 1n).toString(16)}`, 32) };
}

/** Whether a slot's `value` holds an anchor made at `time`. An empty slot holds none, not one at time 0. */
export const holdsTime = (value: bigint, time: number): boolean =>
  time !== 0 && BigInt.asUintN(64, value) === BigInt(time);
