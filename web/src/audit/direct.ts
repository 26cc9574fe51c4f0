/**
 * A log id that the registry holds.
 *
 *                           to
 *     ──── A1 ─────── A2 ───┼─── A3 ─────── A4 ─────── head
 *
 * A3 was mined after `to`, but may have been signed long before. A4 extends it, and so was signed after A3 was mined.
 * It is the first anchor that covers the period.
 */
import { chainOf } from "../chain/chains.js";
import { type Finding, minedFrom, REGISTERED_SIZE } from "./anchors.js";
import { clockOf } from "./clocks.js";
import type { ChainHead } from "./history.js";
import type { Period } from "./period.js";
import { incomplete, omitted, type Reach } from "./reach.js";

/** `findings` are the file's anchors under this log id. `proven` has the proven ones, smallest first and each once. */
export function directReach(
  { logId, chainId, head }: ChainHead,
  fileSize: number,
  findings: readonly Finding[],
  proven: readonly Finding[],
): Reach {
  const anchoredSize = "size" in head ? head.size : 0;
  const covers = ({ to }: Period): boolean =>
    proven.some(
      (anchor, at) => to !== null && minedFrom(anchor) >= to && proven[at + 1]?.previousSize === anchor.size,
    );
  const omittedOfSize = (size: number): Error => {
    const listed = findings.find((finding) => finding.size === size);
    return omitted(`the one of size ${size}`, chainId, listed);
  };

  return {
    logId,
    anchoredSize,
    provenSize: proven.at(-1)?.size ?? 0,
    knowsHead: "size" in head,
    hasOneHistory: proven.length > 0,
    clocks: [clockOf(proven)],
    covers,
    hasAnchorFrom: (time) => proven.some((anchor) => minedFrom(anchor) >= time),

    checkEnd(period) {
      if (covers(period)) return;
      const { name } = chainOf(chainId);
      if (anchoredSize > fileSize) {
        throw incomplete(`the file has ${fileSize} entries, but ${name} has anchored ${anchoredSize}`);
      }
      if ("why" in head && proven.length > 0) {
        throw incomplete(`the head on ${name} is unknown (${head.why}), so the file may end early`);
      }
    },

    checkNoAnchorIsOmitted(period) {
      let shown = REGISTERED_SIZE;
      for (const { size, previousSize } of proven) {
        if (previousSize !== shown) throw omittedOfSize(previousSize ?? 0);
        shown = size;
      }
      // No anchor names the last one as its predecessor. Only the head shows that it exists.
      if (anchoredSize > shown && !covers(period)) throw omittedOfSize(anchoredSize);
    },
  };
}
