/** Proven anchors as clocks, against which the times that runs claim are held. */
import { type Finding, minedBy, minedFrom } from "./anchors.js";
import { countWhile } from "./lists.js";
import type { Claim, LoggedRun } from "./runs.js";

/** How far a recorder's clock may differ from the true time, in seconds, before a claim counts as misdated. */
const CLOCK_SKEW = 900;

export type Misdating = "unreadable" | "backdated" | "postdated";

/** Says why the log's entry `index` cannot have been logged at `time`, if that is so. */
export type Clock = (index: number, time: number) => Misdating | null;

/** The position of the first of one log's anchors, smallest first, that covers entry `index`. */
export const firstCovering = (anchors: readonly { size: number }[], index: number): number =>
  countWhile(anchors, ({ size }) => size <= index);

/** An entry that an anchor leaves out was logged after that one was signed, and so after the one before was mined. */
export function backdated(anchors: readonly Finding[], index: number, time: number): Misdating | null {
  const earlier = anchors[firstCovering(anchors, index) - 2];
  return earlier && time + CLOCK_SKEW < minedFrom(earlier) ? "backdated" : null;
}

/** A chain whose rules are unknown is taken at its word. That can only add runs to a period. */
export function postdated(anchors: readonly Finding[], index: number, time: number): Misdating | null {
  const covering = anchors[firstCovering(anchors, index)];
  return covering && time > (minedBy(covering) ?? covering.anchor.time) + CLOCK_SKEW ? "postdated" : null;
}

/** The clock of one log id's proven anchors. A `via` shows only that an entry existed by its time. */
export function clockOf(anchors: readonly Finding[]): Clock {
  const isDirect = !anchors[0]?.via;
  return (index, time) =>
    (isDirect ? backdated(anchors, index, time) : null) ?? postdated(anchors, index, time);
}

/** What is wrong with the time of the run's first or last capsule, if anything is. */
export function misdatingOf(run: LoggedRun, clocks: readonly Clock[]): Misdating | null {
  const refute = ({ index, time }: Claim): Misdating | null => {
    if (time === null) return "unreadable";
    return clocks.map((clock) => clock(index, Math.max(time, 0))).find(Boolean) ?? null;
  };
  return refute(run.first) ?? refute(run.last);
}
