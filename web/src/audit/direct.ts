/**
 * A log id that the registry holds.
 *
 *                           to
 *     ──── A1 ─────── A2 ───┼─── A3 ─────── A4 ─────── head
 *
 * A3 was mined after `to`, but may have been signed long before. A4 extends it, and so was signed after A3 was mined.
 * It is the first anchor that covers the period.
 */
import type { Hex } from "../bytes.js";
import { chainOf } from "../chain/chains.js";
import { type Finding, minedFrom, REGISTERED_SIZE } from "./anchors.js";
import { type Clock, clockOf } from "./clocks.js";
import type { ChainHead } from "./history.js";
import type { Period } from "./period.js";
import { incomplete, omitted, type Reach } from "./reach.js";

export class DirectReach implements Reach {
  readonly logId: Hex;
  readonly anchoredSize: number;
  readonly provenSize: number;
  readonly knowsHead: boolean;
  readonly hasOneHistory: boolean;
  readonly clocks: Clock[];

  /** `findings` are the file's anchors under this log id. `proven` has the proven ones, smallest first and each once. */
  constructor(
    private readonly log: ChainHead,
    private readonly fileSize: number,
    private readonly findings: readonly Finding[],
    private readonly proven: readonly Finding[],
  ) {
    this.logId = log.logId;
    this.anchoredSize = "size" in log.head ? log.head.size : 0;
    this.provenSize = proven.at(-1)?.size ?? 0;
    this.knowsHead = "size" in log.head;
    this.hasOneHistory = proven.length > 0;
    this.clocks = [clockOf(proven)];
  }

  covers({ to }: Period): boolean {
    return this.proven.some(
      (anchor, at) =>
        to !== null && minedFrom(anchor) >= to && this.proven[at + 1]?.previousSize === anchor.size,
    );
  }

  hasAnchorFrom(time: number): boolean {
    return this.proven.some((anchor) => minedFrom(anchor) >= time);
  }

  checkEnd(period: Period): void {
    if (this.covers(period)) return;
    const { chainId, head } = this.log;
    const { name } = chainOf(chainId);
    if (this.anchoredSize > this.fileSize) {
      throw incomplete(
        `the file has ${this.fileSize} entries, but ${name} has anchored ${this.anchoredSize}`,
      );
    }
    if ("why" in head && this.proven.length > 0) {
      throw incomplete(`the head on ${name} is unknown (${head.why}), so the file may end early`);
    }
  }

  checkNoAnchorIsOmitted(period: Period): void {
    let shown = REGISTERED_SIZE;
    for (const { size, previousSize } of this.proven) {
      if (previousSize !== shown) throw this.omitted(previousSize ?? 0);
      shown = size;
    }
    // No anchor names the last one as its predecessor. Only the head shows that it exists.
    if (this.anchoredSize > shown && !this.covers(period)) throw this.omitted(this.anchoredSize);
  }

  private omitted(size: number): Error {
    const listed = this.findings.find((finding) => finding.size === size);
    return omitted(`the one of size ${size}`, this.log.chainId, listed);
  }
}
