/** The form's fields for another period than a pack claims. They name whole days in UTC, both included. */
import { malformed } from "../../src/fault.js";
import { byId } from "../dom.js";

const SECONDS_A_DAY = 86_400;

/** Shows the fields for an audit. Otherwise it empties them, so that no unseen period applies to the next. */
export function showPeriodFields(isAudit: boolean): void {
  const fields = byId("period", HTMLElement);
  // An audit needs the expected log id, which is among the further settings.
  if (isAudit && fields.hidden) byId("more", HTMLDetailsElement).open = true;
  fields.hidden = !isAudit;
  if (!isAudit) for (const id of ["first-day", "last-day"]) byId(id, HTMLInputElement).value = "";
}

function startOfDay(id: string, name: string): number | undefined {
  const { value, valueAsNumber, validity } = byId(id, HTMLInputElement);
  if (!validity.valid) throw malformed(`the ${name} is not a whole date`);
  return value ? valueAsNumber / 1000 : undefined;
}

/** The bounds that the reader gave, in Unix seconds. Throws a fault for a date that is only partly there. */
export function typedPeriod(): { from: number | undefined; to: number | undefined } {
  const from = startOfDay("first-day", "first day");
  const last = startOfDay("last-day", "last day");
  return { from, to: last === undefined ? undefined : last + SECONDS_A_DAY };
}
