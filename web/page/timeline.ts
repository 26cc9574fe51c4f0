/** A run's events as a timeline. It knows nothing of where they come from. */
import { visible } from "../src/fault.js";
import type { RunEvent, SeenEvent } from "../src/index.js";
import { isObject, type Json } from "../src/json.js";
import { button, type Child, el, facts, foreign, plural, stop } from "./dom.js";

/** Events shown at first, and added by each request for more. */
export const PAGE_SIZE = 100;
const MAX_FIELDS = 12;

/** Fetches the events from position `from` up to, but not including, `to`. */
export type LoadEvents = (from: number, to: number) => Promise<SeenEvent[]>;

type Draw = (seen: SeenEvent) => HTMLLIElement | HTMLLIElement[];

const isCommitment = (value: Json): boolean =>
  isObject(value) && Object.keys(value).sort().join() === "commitment,form";

function fieldValue(value: Json): Child {
  if (isCommitment(value)) return el("span", { class: "help" }, "private: only a fingerprint is recorded");
  return foreign(typeof value === "string" ? value : JSON.stringify(value));
}

/** The event in full, built when first opened. */
function wholeEvent(event: RunEvent): HTMLElement {
  const details = el("details", { class: "screen-only" }, el("summary", {}, "Whole event"));
  const show = (): void => {
    const lines = JSON.stringify(event, null, 2).split("\n");
    details.append(el("pre", {}, lines.map(visible).join("\n")));
  };
  details.addEventListener("toggle", show, { once: true });
  return details;
}

/** `damage` says what is wrong with the event itself. */
export function eventStop(
  { event }: SeenEvent,
  warning?: Child,
  actions?: Child,
  damage?: string,
): HTMLLIElement {
  const fields = Object.entries(event.body);
  const hidden = fields.length - MAX_FIELDS;
  return stop(
    damage ? "bad" : warning ? "wait" : "plain",
    el(
      "p",
      {},
      el("span", { class: "help" }, `Event ${event.seq} `),
      el("strong", {}, foreign(event.kind, 80)),
    ),
    damage && el("p", { class: "problem" }, damage),
    warning && el("p", { class: "problem" }, warning),
    el(
      "p",
      { class: "help" },
      "Claimed time ",
      foreign(event.recorded, 40),
      ", sent by ",
      foreign(event.source, 80),
    ),
    facts(fields.slice(0, MAX_FIELDS).map(([name, value]) => [foreign(name, 40), fieldValue(value)])),
    hidden > 0 && el("p", { class: "help" }, `${plural(hidden, "more field")} not shown`),
    wholeEvent(event),
    actions,
  );
}

function gapStop(from: number, to: number, load: LoadEvents, draw: Draw): HTMLLIElement {
  const until = Math.min(to, from + PAGE_SIZE);
  const note = el("p", { class: "help" }, `${plural(to - from, "event")} not shown`);
  const more = button(`Show the next ${until - from}`, () => {
    load(from, until).then(
      (events) => {
        const added = stopsBetween(from, to, events, load, draw);
        gap.replaceWith(...added);
        added[0]?.setAttribute("tabindex", "-1");
        added[0]?.focus();
      },
      () => (note.textContent = "These events could not be read. Try again, or open the record afresh."),
    );
  });
  const gap = stop("plain", note, more);
  return gap;
}

function stopsBetween(
  from: number,
  to: number,
  events: SeenEvent[],
  load: LoadEvents,
  draw: Draw,
): HTMLLIElement[] {
  const stops = [];
  let next = from;
  for (const seen of events) {
    if (seen.position > next) stops.push(gapStop(next, seen.position, load, draw));
    stops.push(...[draw(seen)].flat());
    next = seen.position + 1;
  }
  return next < to ? [...stops, gapStop(next, to, load, draw)] : stops;
}

/** A timeline of `total` events, of which `events` are at hand, in order. The rest load on request. */
export function timeline(
  events: SeenEvent[],
  total: number,
  load: LoadEvents,
  draw: Draw = eventStop,
): HTMLElement {
  return el("ol", { class: "rail" }, ...stopsBetween(0, total, events, load, draw));
}
