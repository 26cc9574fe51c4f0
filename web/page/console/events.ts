/** A run's events: filtered and a page at a time, or around the one that the address names. */
import { runPath } from "../../src/client/connection.js";
import { button, type Child, el, plural } from "../dom.js";
import { eventRow } from "./event.js";
import { choice, field, help, hidden, input, link, question, runLink, withQuery } from "./parts.js";
import type { Query, Session } from "./parts.js";
import type { NameCount, Overview, Timeline, TimelineEvent } from "./replies.js";
import { PAGE_ROWS } from "./search.js";
import { capitalised, FLAGS, kindName, number } from "./words.js";

/** How many of the events just before the wanted one are shown with it. */
const EVENTS_BEFORE = 5;
const FILTERS = ["flag", "kind", "tool", "agent"];

const wholeNumber = (text = ""): number | null => (/^\d{1,15}$/.test(text) ? Number(text) : null);

const filtersOf = (query: Query): Query =>
  Object.fromEntries(FILTERS.map((name) => [name, query[name] ?? ""]));

function forms(query: Query, { count, flags, kinds, tools, agents }: Overview): HTMLElement {
  const id = query.id ?? "";
  const options = (names: NameCount[], words = (name: string): string => name): [string, string][] => [
    ["", "Any"],
    ...names.map((it): [string, string] => [it.name, `${words(it.name)} (${number(it.count)})`]),
  ];
  const flagOptions = flags.map((it): [string, string] => [
    it.flag,
    `${capitalised(FLAGS[it.flag].many)} (${number(it.count)})`,
  ]);
  const seq = input("seq", query, "number");
  Object.assign(seq, { min: "0", max: String(count - 1), required: true });
  return el(
    "div",
    { class: "event-forms" },
    question(
      "run",
      "Filter",
      hidden("id", id),
      field("Show", choice("flag", query, [["", "Everything"], ...flagOptions])),
      field("Kind", choice("kind", query, options(kinds, kindName))),
      field("Tool", choice("tool", query, options(tools))),
      (agents.length > 0 || query.agent) && field("Sub-agent", choice("agent", query, options(agents))),
      hidden("from", "0"),
    ),
    question("run", "Go", hidden("id", id), field("Go to event", seq)),
  );
}

function pager(address: Query, { previous, next, last }: Timeline): HTMLElement {
  const to = (from: number | null, words: string): Child =>
    from !== null && link("run", { ...address, from: String(from) }, words);
  return el(
    "p",
    { class: "pager inline screen-only" },
    to(previous === null ? null : 0, "First"),
    to(previous, "Earlier"),
    to(next, "Later"),
    to(last, "Last"),
  );
}

function rangeWords({ total, skipped, events }: Timeline, isFiltered: boolean): string {
  const [first] = events;
  if (!first) return total === 0 ? "No event matches." : "No event from here on.";
  if (events.length === total)
    return isFiltered ? plural(total, "event matches", "events match") : plural(total, "event");
  if (isFiltered)
    return `Matches ${number(skipped + 1)} to ${number(skipped + events.length)} of ${number(total)}`;
  return `Events ${first.event.seq} to ${first.event.seq + events.length - 1}, of ${number(total)}`;
}

/** The clipboard is closed to a page that came over plain HTTP, so the link is also there to be selected. */
function linkToCopy(id: string, seq: number): HTMLElement {
  const value = new URL(withQuery("#run", { id, seq: String(seq) }), location.href).href;
  const address = el("input", { readonly: "", value, "aria-label": `Link to event ${seq}` });
  const note = el("span", { class: "help", role: "status" });
  const copy = async (): Promise<void> => {
    address.select();
    try {
      await navigator.clipboard.writeText(value);
      note.textContent = "Copied. It opens for anyone who has a token.";
    } catch {
      note.textContent = "The link is selected: copy it from here.";
    }
  };
  return el(
    "div",
    { class: "copy screen-only" },
    address,
    button("Copy the link", () => void copy()),
    note,
  );
}

function wantedRow(item: TimelineEvent, leadUp: TimelineEvent[], session: Session): HTMLElement {
  const note = help("In the run ", runLink(item.event.run));
  const row = eventRow(item, session, { note, isOpen: true });
  row.append(
    linkToCopy(item.event.run, item.event.seq),
    el(
      "section",
      { id: "lead-up" },
      el("h4", {}, "What led up to it"),
      help(
        leadUp.length > 0
          ? "Its intent, and the latest prompt, model call, reads, tainted step and approval. They came first, which does not show that they caused it."
          : "No prompt, model call, read, tainted step or approval is recorded before it in this run.",
      ),
      el("ol", { class: "events" }, ...leadUp.map((earlier) => eventRow(earlier, session))),
    ),
  );
  Object.assign(row, { id: "wanted", tabIndex: -1 });
  row.dataset.wanted = "";
  return row;
}

/** A trace links to the first event after a read, which the run may not have. */
function noSuchEvent(seq: number | null, count: number): HTMLElement {
  const words =
    seq === count
      ? `This run has recorded nothing after event ${count - 1}.`
      : `This run has no such event. Its events are numbered 0 to ${count - 1}.`;
  return el("p", { class: "notice", "data-tone": "wait", role: "status" }, words);
}

export async function eventsSection(
  query: Query,
  overview: Overview,
  session: Session,
): Promise<HTMLElement> {
  const id = query.id ?? "";
  const seq = wholeNumber(query.seq);
  const wanted = seq !== null && seq < overview.count ? seq : null;
  // An event is shown among its neighbours, whatever the filters would leave out.
  const filters = filtersOf(wanted === null ? query : {});
  const isFiltered = Object.values(filters).some(Boolean);
  const from = wanted === null ? (wholeNumber(query.from) ?? 0) : Math.max(0, wanted - EVENTS_BEFORE);
  const [page, leadUp] = await Promise.all([
    session.get<Timeline>(runPath(id, "/timeline"), {
      ...filters,
      from: String(from),
      limit: String(PAGE_ROWS),
    }),
    wanted === null
      ? null
      : session.get<{ events: TimelineEvent[] }>(runPath(id, `/events/${wanted}/lead-up`)),
  ]);

  const row = (item: TimelineEvent): HTMLElement =>
    item.event.seq === wanted ? wantedRow(item, leadUp?.events ?? [], session) : eventRow(item, session);
  const isAskedFor = wanted === null && (isFiltered || Boolean(query.from) || Boolean(query.seq));
  const address = { id, ...filters };
  return el(
    "section",
    { id: "events" },
    el("h3", isAskedFor ? { tabindex: -1, "data-wanted": "" } : {}, "Events"),
    forms({ ...query, ...filters }, overview),
    Boolean(query.seq) && wanted === null && noSuchEvent(seq, overview.count),
    el(
      "div",
      { class: "spread count" },
      el(
        "p",
        { class: "inline" },
        el("strong", { id: "event-count" }, rangeWords(page, isFiltered)),
        isFiltered && link("run", { id, from: "0" }, "Show all events"),
      ),
      pager(address, page),
    ),
    el("ol", { id: "event-list", class: "events" }, ...page.events.map(row)),
    page.events.length > EVENTS_BEFORE && pager(address, page),
  );
}
