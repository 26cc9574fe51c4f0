/** What the parts of the report are drawn from. */
import type { AuditInspection } from "../../src/audit/audit.js";
import type { Period } from "../../src/audit/period.js";
import { type Child, el } from "../dom.js";
import type { Settings } from "../task.js";
import { longTime } from "../wording.js";
import type { Handover } from "./handover.js";

export interface Audited extends AuditInspection {
  handover: Handover;
  /** What was audited, which the reader may have changed from what the pack claims. */
  period: Period;
  settings: Settings;
  /** Whether the reader chose to check offline, which is enough for a receipt but not for an audit. */
  isOffline: boolean;
}

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const SECONDS_A_DAY = 86_400;

const day = (seconds: number): HTMLElement =>
  el("time", {}, DAY.format(seconds * 1000).replaceAll(" ", "\u00a0"));

/** Words to follow "for". Whole days are named as people count them, with the last one included. */
export function periodInWords({ from, to }: Period): Child[] {
  if (from === null && to === null) return ["all time"];
  if ([from, to].some((bound) => bound !== null && bound % SECONDS_A_DAY !== 0)) {
    if (to === null) return ["the time from ", longTime(from ?? 0), " on"];
    return from === null ? ["the time before ", longTime(to)] : [longTime(from), " until ", longTime(to)];
  }
  if (to === null) return ["the time from ", day(from ?? 0), " (UTC) on"];
  const last = day(to - SECONDS_A_DAY);
  if (from === null) return ["the time up to the end of ", last, " (UTC)"];
  return to - from === SECONDS_A_DAY ? [last, " (UTC)"] : [day(from), " to the end of ", last, " (UTC)"];
}

/** Whether the period asked about goes beyond the one that the pack was made for. */
export function isBeyondClaim({ handover: { claimed }, period }: Audited): boolean {
  if (!claimed) return false;
  const startsEarlier = (period.from ?? -Infinity) < (claimed.from ?? -Infinity);
  return startsEarlier || (period.to ?? Infinity) > (claimed.to ?? Infinity);
}
