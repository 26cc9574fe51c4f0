/** Blocks, by their numbers: the ones to look up for an offline check, and the one in which an anchor was made. */
import { bigEndian, hash, type Hex } from "../src/bytes.js";
import { datingsOf, type Finding, rpcFor } from "../src/chain/anchors.js";
import { chainOf } from "../src/chain/chains.js";
import { blockNumberOf } from "../src/chain/evidence.js";
import type { Rpc } from "../src/chain/rpc.js";
import type { Receipt } from "../src/receipt.js";

export interface Block {
  chainId: number;
  number: bigint;
}

/** With no commas in the number, so that it can be pasted into a block explorer. It also serves as a key. */
export const blockName = ({ chainId, number }: Block): string =>
  `block ${number} of ${chainOf(chainId).name}`;

export const distinctBlocks = (blocks: Block[]): Block[] => [
  ...new Map(blocks.map((block) => [blockName(block), block])).values(),
];

/** The blocks that a receipt's offline evidence claims to be for. Their hashes must come from elsewhere. */
export function blocksOf(receipt: Receipt): Block[] {
  const claimed = datingsOf(receipt).flatMap(({ anchor: { chainId, evidence } }) => {
    const number = evidence ? blockNumberOf(evidence) : null;
    return number === null ? [] : [{ chainId, number }];
  });
  return distinctBlocks(claimed);
}

/** Where an anchor was made, for the reader to look up. No verdict rests on it. */
export interface Anchoring {
  block: bigint;
  transaction: Hex;
}

const ANCHORED = hash("keccak256", new TextEncoder().encode("Anchored(bytes32,uint64,bytes32)"));
/** Some chains make several blocks in a second, and some endpoints search no more than this many. */
const BLOCKS_SEARCHED = 10n;

/** The number of the first block whose time is at least `time`. Block `newest` must be such a block. */
async function firstBlockAt(time: bigint, newest: bigint, rpc: Rpc, signals: AbortSignal[]): Promise<bigint> {
  const timeOf = async (number: bigint): Promise<bigint> => {
    for (const signal of signals) signal.throwIfAborted();
    return (await rpc.header(number)).time;
  };
  // Step back only as far as is needed, since an endpoint may have dropped its oldest blocks.
  let high = newest;
  let low = newest;
  for (let step = ((await timeOf(newest)) - time) / 8n; (await timeOf(low)) >= time; step *= 4n) {
    if (low === 0n) return low;
    if (step < 1n) step = 1n;
    high = low;
    low = low > step ? low - step : 0n;
  }
  // Blocks come at a steady pace, so guessing from their times is quick. Halving in between bounds the rest.
  for (let round = 0; high - low > 1n; round++) {
    const early = await timeOf(low);
    const paced = ((high - low) * (time - early)) / ((await timeOf(high)) - early);
    const offset = round % 3 === 2 ? (high - low) / 2n : paced;
    const guess = offset < 1n ? low + 1n : low + offset < high ? low + offset : high - 1n;
    if ((await timeOf(guess)) >= time) high = guess;
    else low = guess;
  }
  return high;
}

export async function findAnchoring(
  { anchor, logId, via, seenIn }: Finding,
  rpcs: Rpc[],
  signals: AbortSignal[],
): Promise<Anchoring | undefined> {
  const rpc = await rpcFor(anchor.chainId, rpcs);
  if (!rpc || seenIn === undefined) return undefined;
  const first = await firstBlockAt(BigInt(anchor.time), seenIn, rpc, signals);
  const last = first + BLOCKS_SEARCHED - 1n;
  const data: Hex = `${bigEndian(anchor.size, 32)}${anchor.root.slice(2)}`;
  const event = { address: anchor.registry, topics: [ANCHORED, via?.log_id ?? logId], data };
  return rpc.findEvent(event, first, last < seenIn ? last : seenIn);
}
