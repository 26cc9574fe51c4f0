/**
 * Reads the times that capsules claim. `Date.parse` will not do: it differs between browsers, takes 30 February,
 * and reads a time without an offset by the local clock.
 */

const DATE = String.raw`(?<year>\d{4}|[+-]\d{6})(?<dash>-?)(?<month>\d\d)\k<dash>(?<day>\d\d)`;
/** Hours, perhaps minutes, perhaps seconds with a fraction. Either all are parted by colons, or none. */
const CLOCK = String.raw`\d\d(?::\d\d(?::\d\d(?:[.,]\d{1,9})?)?|\d\d(?:\d\d(?:[.,]\d{1,9})?)?)?`;
/** RFC 9557's suffixes, such as `[Europe/Paris]`. They do not change the instant. */
const ZONE = String.raw`\[!?(?:[+-](?:[01]\d|2[0-5])(?::?[0-5]\d)?|[A-Za-z_.][\w.+-]*(?:/[A-Za-z_.][\w.+-]*)*)\]`;
const TAG = String.raw`\[[a-z_][a-z\d_-]*=[A-Za-z\d]+(?:-[A-Za-z\d]+)*\]`;
const TIMESTAMP = new RegExp(
  `^${DATE}[Tt ](?<clock>${CLOCK})(?:[Zz]|(?<sign>[+-])(?<offset>${CLOCK}))(?:${ZONE})?(?:${TAG})*$`,
);

const BILLION = 1_000_000_000n;
/** The years -9999 to 9999, less the day that an offset could add at either end. */
const EARLIEST = -377_705_023_201n * BILLION;
const LATEST = 253_402_207_201n * BILLION - 1n;

/** A time of day or an offset, in nanoseconds. Null if a part is out of its range. */
function nanosecondsIn(clock: string, limits: { hour: number; second: number }): bigint | null {
  const [whole = "", fraction = ""] = clock.replaceAll(":", "").split(/[.,]/);
  const [hour = 0, minute = 0, second = 0] = (whole.match(/\d\d/g) ?? []).map(Number);
  if (hour > limits.hour || minute > 59 || second > limits.second) return null;
  // A leap second counts as the second before it.
  const seconds = hour * 3600 + minute * 60 + Math.min(second, 59);
  return BigInt(seconds) * BILLION + BigInt(fraction.padEnd(9, "0"));
}

/** The start of a day in Unix seconds, or null if there is no such day. */
function startOfDay(year: string, month: number, day: number): number | null {
  if (year === "-000000" || Math.abs(Number(year)) > 9999) return null;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() / 1000 : null;
}

export interface Instant {
  /** Unix seconds, with any fraction cut off. */
  seconds: number;
  /** Whether the instant is later than that. */
  hasFraction: boolean;
}

/** Reads RFC 3339, and ISO 8601's other spellings of a date, a time and an offset. Null for anything else. */
export function readTimestamp(text: string): Instant | null {
  const parts = TIMESTAMP.exec(text)?.groups;
  if (!parts) return null;
  const day = startOfDay(parts.year ?? "", Number(parts.month), Number(parts.day));
  const clock = nanosecondsIn(parts.clock ?? "", { hour: 23, second: 60 });
  const offset = nanosecondsIn(parts.offset ?? "00", { hour: 25, second: 59 });
  if (day === null || clock === null || offset === null) return null;
  const instant = BigInt(day) * BILLION + clock + (parts.sign === "-" ? offset : -offset);
  if (instant < EARLIEST || instant > LATEST) return null;
  return { seconds: Number(instant / BILLION), hasFraction: instant % BILLION > 0n };
}
