/** What the searches for runs and for stamps share: days, and counting. */
import { plural } from "../dom.js";
import { field, input, type Query } from "./parts.js";
import { badQuestion } from "./trouble.js";

const DAY_MS = 86_400_000;

/** How many matches a page lists. */
export const PAGE_ROWS = 50;

export const dayFields = (label: string, query: Query): HTMLElement[] => [
  field(`${label} (UTC)`, input("from", query, "date")),
  field("Until (optional)", input("to", query, "date")),
];

function startOf(day: string): number {
  const start = Date.parse(`${day}T00:00:00Z`);
  // Parsing alone would take the 31st of April for the 1st of May.
  if (!/^[0-8]\d{3}-/.test(day) || Number.isNaN(start) || !new Date(start).toISOString().startsWith(day)) {
    throw badQuestion("a day must be a real date, such as 2026-03-31");
  }
  return start;
}

/** The times for the node. `from` alone is that one day, and `to` is the last day that counts. */
export function timesOf({ from = "", to = "" }: Query): Query {
  const lastDay = to || from;
  if (from && startOf(lastDay) < startOf(from)) throw badQuestion("the last day comes before the first");
  return {
    from: from && new Date(startOf(from)).toISOString(),
    to: lastDay && new Date(startOf(lastDay) + DAY_MS).toISOString(),
  };
}

export function dayWords({ from = "", to = "" }: Query): string {
  if (from && to && from !== to) return ` from ${from} to ${to}`;
  return from ? ` on ${from}` : to && ` up to ${to}`;
}

export interface Found<Row> {
  rows: Row[];
  total: number;
  /** Where the node stopped looking, if the log goes on. */
  stoppedAt: string | null;
}

/** Asks from `start` on, until there is a page of rows or the log has ended. */
export async function gather<Row>(
  start: string,
  ask: (from: string) => Promise<Found<Row>>,
): Promise<Found<Row>> {
  const found: Found<Row> = { rows: [], total: 0, stoppedAt: start };
  while (found.stoppedAt !== null && found.rows.length < PAGE_ROWS) {
    const { rows, total, stoppedAt } = await ask(found.stoppedAt);
    found.rows.push(...rows.slice(0, PAGE_ROWS - found.rows.length));
    found.total += total;
    found.stoppedAt = stoppedAt;
  }
  return found;
}

export const hasMore = ({ rows, total, stoppedAt }: Found<unknown>): boolean =>
  total > rows.length || stoppedAt !== null;

/** Such as `54 runs`, or on a later page `4 older runs`. */
export function countWords({ total, stoppedAt }: Found<unknown>, noun: string, isLaterPage: boolean): string {
  return (stoppedAt === null ? "" : "At least ") + plural(total, isLaterPage ? `older ${noun}` : noun);
}
