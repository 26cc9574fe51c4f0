/** The events of a checked record: one from its receipt, or a run's timeline with its damage marked. */
import type { SeenEvent } from "../src/index.js";
import type { Check } from "./check.js";
import { type Damage, damageInWords, isBetweenEvents } from "./damage.js";
import { type Child, el, foreign, plural, section, stop } from "./dom.js";
import { runLinesOf } from "./reading.js";
import { bestMatches, type Text } from "./texts.js";
import { eventStop, PAGE_SIZE, timeline } from "./timeline.js";
import { someOf } from "./wording.js";

/** Shown on each side of an event that the reader goes to. */
const NEIGHBOURS = 2;
/** No verdict links to more places than this, for one cause. */
const MAX_LINKED = 20;

const eventId = (position: number): string => `event-at-${position}`;
const idOf = (damage: Damage): string =>
  isBetweenEvents(damage) ? `${damage.kind}-${damage.seq}-at-${damage.position}` : eventId(damage.position);

function goTo(id: string): void {
  const target = document.getElementById(id);
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "center" });
}

/** The address's hash is left alone: it belongs to the console. */
function linkTo(id: string, words: string): HTMLElement {
  const link = el("a", { href: `#${id}` }, words);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    goTo(id);
  });
  return link;
}

export const eventLink = (position: number, words: string): HTMLElement => linkTo(eventId(position), words);
export const damageLink = (damage: Damage): HTMLElement => linkTo(idOf(damage), damageInWords(damage)[0]);

const around = (position: number): number[] =>
  Array.from({ length: 2 * NEIGHBOURS + 1 }, (_, at) => position - NEIGHBOURS + at);
const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, at) => from + at);

/** Reads the run file again for some of its events, so that a long run is never held in memory. */
async function eventsAt({ evidence, task }: Check, positions: number[]): Promise<SeenEvent[]> {
  const wanted = new Set(positions);
  const last = positions.reduce((a, b) => Math.max(a, b), 0);
  const events: SeenEvent[] = [];
  const quietly = { signal: task.signal, progress: () => undefined };
  for await (const { position, event } of runLinesOf(evidence.file, quietly)) {
    if (wanted.has(position)) events.push({ position, event, broken: null });
    if (position === last) break;
  }
  return events;
}

function claimNote({ report }: Check): HTMLElement {
  const doubt = report.verdict !== "proven" && "This is what the file says; it is not proven. ";
  return el("p", { class: "help" }, doubt, "Claimed times come from the keeper's own clock.");
}

export function eventSection(check: Check): Child {
  const { subject } = check.report;
  if (subject?.type !== "event") return null;
  const only = eventStop({ position: subject.event.seq, event: subject.event, broken: null });
  return section("events", "The event", claimNote(check), el("ol", { class: "rail" }, only));
}

const target = (item: HTMLLIElement, id: string): HTMLLIElement => Object.assign(item, { id, tabIndex: -1 });

const gapStop = (damage: Damage): HTMLLIElement =>
  target(stop("bad", el("p", { class: "problem" }, ...damageInWords(damage))), idOf(damage));

/** A form that shows the event with a given number. `show` says whether the file has one. */
function jumpForm(show: (seq: number) => Promise<boolean>): HTMLElement {
  const number = el("input", { id: "event-number", inputmode: "numeric", autocomplete: "off" });
  const note = el("span", { class: "help", role: "status" });
  const label = el("label", { for: number.id }, "Go to event");
  const form = el("form", { class: "jump screen-only" }, label, number, el("button", {}, "Go"), note);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const digits = number.value.replace(/[\s,]/g, "");
    note.textContent = "Reading…";
    (/^\d+$/.test(digits) ? show(Number(digits)) : Promise.resolve(false)).then(
      (isShown) => (note.textContent = isShown ? "" : "The file has no event with that number."),
      () => (note.textContent = "The file could not be read again. Choose it afresh."),
    );
  });
  return form;
}

async function positionOf({ evidence, task }: Check, seq: number): Promise<number | undefined> {
  for await (const { position, event } of runLinesOf(evidence.file, { ...task, progress: () => undefined })) {
    if (event.seq === seq) return position;
  }
  return undefined;
}

/** On paper a run is its counts, unless the reader asks for the events too. */
export async function runSection(check: Check, texts: Text[]): Promise<Child> {
  const { report, kinds, diagnosis, comparison } = check;
  if (report.subject?.type !== "run") return null;
  const total = [...kinds.values()].reduce((sum, count) => sum + count, 0);
  const damage = diagnosis?.damage ?? [];
  const damageAt = new Map<number, Damage[]>();
  for (const it of damage) {
    damageAt.set(it.position, damageAt.get(it.position) ?? []);
    damageAt.get(it.position)?.push(it);
  }
  const gapsAt = (position: number): HTMLLIElement[] =>
    (damageAt.get(position) ?? []).filter(isBetweenEvents).map(gapStop);
  const draw = (seen: SeenEvent): HTMLLIElement[] => {
    const own = damageAt.get(seen.position)?.find((it) => !isBetweenEvents(it));
    const item = eventStop(seen, null, null, own && damageInWords(own).join(""));
    return [...gapsAt(seen.position), target(item, eventId(seen.position))];
  };

  const holder = el("div", { id: "run-events" });
  const shown = new Map<number, SeenEvent>();
  const load = async (positions: number[]): Promise<SeenEvent[]> => {
    const events = await eventsAt(check, positions);
    for (const seen of events) shown.set(seen.position, seen);
    return events;
  };
  const show = async (positions: number[]): Promise<void> => {
    await load(positions);
    const events = [...shown.values()].sort((a, b) => a.position - b.position);
    const rail = timeline(events, total, (from, to) => load(range(from, to)), draw);
    rail.append(...gapsAt(total));
    holder.replaceChildren(rail);
  };
  const linked = [
    ...damage.slice(0, PAGE_SIZE).map(({ position }) => position),
    ...texts.flatMap((text) =>
      bestMatches(text, comparison?.matches ?? [])
        .slice(0, MAX_LINKED)
        .map(({ seq }) => seq),
    ),
  ];
  await show([...range(0, PAGE_SIZE), ...linked.flatMap(around)]);

  const jump = async (seq: number): Promise<boolean> => {
    const position = await positionOf(check, seq);
    if (position === undefined) return false;
    await show(around(position));
    goTo(eventId(position));
    return true;
  };
  const commonest = [...kinds].sort(([, a], [, b]) => b - a);
  const counts = someOf(
    commonest,
    ([kind, count]) => [`${count.toLocaleString("en")} `, foreign(kind, 40)],
    8,
  );
  const onPaper = el("input", { id: "print-events", type: "checkbox" });
  return section(
    "events",
    `The file's ${plural(total, "event")}`,
    total > 0 && el("p", {}, "By kind: ", ...counts, ". The first event is number 0."),
    claimNote(check),
    el("label", { class: "choice screen-only" }, onPaper, "Print the events that are shown below too"),
    total > PAGE_SIZE && jumpForm(jump),
    holder,
  );
}
