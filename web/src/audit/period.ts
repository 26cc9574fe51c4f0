/** The time that an audit asks about. */
import { malformed, quote } from "../fault.js";
import type { LoggedRun } from "./runs.js";
import { type Instant, readTimestamp } from "./timestamp.js";

/** In Unix seconds: from `from` up to, but not including, `to`. Null leaves that end open. */
export interface Period {
  from: number | null;
  to: number | null;
}

/** A `Date`, Unix seconds, or text such as `2026-03-01` or `2026-03-01T09:00:00Z`. UTC, unless it has an offset. */
export type Moment = Date | number | string;

/** A shorter number is more likely a year, or a date without its dashes. */
const UNIX_SECONDS = /^\d{9,12}$/;

function readText(text: string): Instant | null {
  const typed = text.trim().replace(/ UTC$/, "");
  const instant = readTimestamp(typed) ?? readTimestamp(`${typed}Z`) ?? readTimestamp(`${typed}T00Z`);
  return instant ?? (UNIX_SECONDS.test(typed) ? readNumber(Number(typed)) : null);
}

/** Null beyond the year 9999, which is where milliseconds would land. */
function readNumber(seconds: number): Instant | null {
  if (!(Math.abs(seconds) < 253_402_207_200)) return null;
  return { seconds: Math.floor(seconds), hasFraction: !Number.isInteger(seconds) };
}

function readMoment(given: Moment, name: string): Instant {
  const value = given instanceof Date ? given.getTime() / 1000 : given;
  const instant =
    typeof value === "number" ? readNumber(value) : typeof value === "string" && readText(value);
  if (instant) return instant;
  const example = "such as 2026-03-01 or 2026-03-01T09:00:00Z";
  throw malformed(
    `the period's ${name} must be a date or a time, ${example}, but is ${quote(String(given))}`,
  );
}

/** Rounds outward to whole seconds, so that the period leaves out no run. */
export function readPeriod(from: Moment | undefined, to: Moment | undefined): Period {
  const start = from === undefined ? null : readMoment(from, "start");
  const end = to === undefined ? null : readMoment(to, "end");
  const period = { from: start?.seconds ?? null, to: end && end.seconds + Number(end.hasFraction) };
  if (period.from !== null && period.to !== null && period.from >= period.to) {
    throw malformed("the period's start must be before its end");
  }
  return period;
}

export const isBounded = ({ from, to }: Period): boolean => from !== null || to !== null;

/** Whether the run claims to have started only when the period was over. */
export const startsAfter = ({ start }: LoggedRun, { to }: Period): boolean =>
  to !== null && start !== null && start >= to;

/** Whether the times that the run's capsules claim overlap the period. An open run has no end. */
export function overlaps(run: LoggedRun, period: Period): boolean {
  const endsBefore =
    run.state !== "open" && run.end !== null && period.from !== null && run.end < period.from;
  return !endsBefore && !startsAfter(run, period);
}
