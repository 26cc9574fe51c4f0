/** The list of runs, and one run's timeline. */
import { runPath } from "../../src/client/connection.js";
import type { RunEvent, SeenEvent } from "../../src/index.js";
import { type Child, el, facts, foreign, plural, section } from "../dom.js";
import { eventStop, PAGE_SIZE, timeline } from "../timeline.js";
import { evidenceButtons } from "./evidence.js";
import { field, help, input, link, list, optional, question, runLink, title } from "./parts.js";
import type { Session, View } from "./parts.js";
import type { RunDetail, RunSummary } from "./replies.js";

const RUNS_AT_ONCE = 50;
const STATES = ["open", "sealed", "abandoned"];

function runRow({ run, state, count, opened, principal, on_behalf_of }: RunSummary): HTMLElement {
  return el(
    "li",
    {},
    el(
      "p",
      { class: "spread" },
      runLink(run),
      el("span", { class: "help" }, foreign(state), `, ${plural(count, "event")}`),
    ),
    help(
      "Opened ",
      foreign(opened, 40),
      principal && el("span", {}, " by ", foreign(principal, 80)),
      on_behalf_of && el("span", {}, " for ", foreign(on_behalf_of, 80)),
    ),
  );
}

export const runsView: View = (query, session) => {
  const { principal = "", on_behalf_of = "", state = "", from = "", to = "", after = "" } = query;
  const states = el(
    "select",
    { name: "state" },
    el("option", { value: "" }, "any"),
    ...STATES.map((name) => el("option", name === state ? { selected: "" } : {}, name)),
  );
  const filters = question(
    "runs",
    "Filter",
    field("Principal", input("principal", query)),
    field("On behalf of", input("on_behalf_of", query)),
    field("State", states),
    field("Active since (UTC)", input("from", query, "date")),
    field("Opened before (UTC)", input("to", query, "date")),
  );
  const filtered = [principal, on_behalf_of, state, from, to].some(Boolean);
  const load = async (): Promise<Child[]> => {
    const { runs } = await session.get<{ runs: RunSummary[] }>("/v1/runs", {
      principal,
      on_behalf_of,
      state,
      from: from && `${from}T00:00:00Z`,
      to: to && `${to}T00:00:00Z`,
      after,
      newest_first: "true",
      limit: String(RUNS_AT_ONCE + 1),
    });
    const shown = runs.slice(0, RUNS_AT_ONCE);
    const last = shown.at(-1);
    if (!last) return [el("p", {}, filtered || after ? "No run matches." : "This log has no runs yet.")];
    return [
      el("ul", { id: "run-list", class: "rows" }, ...shown.map(runRow)),
      el(
        "p",
        { class: "spread" },
        after && link("runs", { ...query, after: "" }, "Newest runs"),
        runs.length > shown.length && link("runs", { ...query, after: last.run }, "Older runs"),
      ),
    ];
  };
  const summary = el("summary", {}, "Filters");
  return { head: [title("Runs"), el("details", filtered ? { open: "" } : {}, summary, filters)], load };
};

function unansweredNotice({ run, intents_without_outcome: seqs }: RunDetail): Child {
  if (seqs.length === 0) return null;
  return el(
    "div",
    { class: "notice", "data-tone": "wait" },
    el("p", {}, `${plural(seqs.length, "intent has", "intents have")} no outcome.`),
    list(
      seqs,
      (seq) => el("li", {}, link("run", { id: run, seq: String(seq) }, `Event ${seq}`)),
      el("ul", { class: "inline" }),
    ),
  );
}

/** The run's timeline, open at its start and at the event `wanted`. */
async function runBody(session: Session, id: string, wanted: number): Promise<Child[]> {
  const run = await session.get<RunDetail>(runPath(id));
  const load = async (from: number, to: number): Promise<SeenEvent[]> => {
    const { events } = await session.get<{ events: RunEvent[] }>(runPath(id, "/events"), {
      from: String(from),
    });
    return events.slice(0, to - from).map((event, at) => ({ position: from + at, event, broken: null }));
  };
  const pageFrom = (from: number): Promise<SeenEvent[]> => load(from, Math.min(run.count, from + PAGE_SIZE));
  const events = await pageFrom(0);
  if (wanted >= events.length && wanted < run.count) events.push(...(await pageFrom(wanted)));

  const salts = el("input", { type: "checkbox" });
  const unanswered = new Set(run.intents_without_outcome);
  const draw = (seen: SeenEvent): HTMLLIElement => {
    const seq = seen.position;
    const warning = unanswered.has(seq) && "No outcome: this action may or may not have happened.";
    const made = eventStop(seen, warning, evidenceButtons(session, { run: id, seq }, salts));
    if (seq === wanted) Object.assign(made, { id: "wanted", tabIndex: -1 });
    return made;
  };
  return [
    facts([
      ["State", foreign(run.state)],
      ["Reason", optional(run.reason)],
      ["Principal", optional(run.principal)],
      ["On behalf of", optional(run.on_behalf_of)],
      ["Opened (claimed)", foreign(run.opened)],
      ["Last written (claimed)", foreign(run.updated)],
      ["Spawned by", runLink(run.parent_run)],
      ["Carries on", runLink(run.continues)],
      ["Opened by", foreign(run.opened_by)],
      ["Ended by", optional(run.ended_by)],
    ]),
    run.claimed_links.length > 0 &&
      el(
        "p",
        { class: "problem" },
        "Only a claim by its opener, who may not write to that run: ",
        foreign(run.claimed_links.join(", ")),
      ),
    unansweredNotice(run),
    evidenceButtons(session, { run: id }, salts),
    field("Put the salts in files and receipts: whoever has them can check content, or guess at it", salts),
    section("timeline", plural(run.count, "event"), timeline(events, run.count, load, draw)),
  ];
}

export const runView: View = ({ id = "", seq = "" }, session) => ({
  head: [title("Run ", foreign(id, 128))],
  load: () => runBody(session, id, /^\d+$/.test(seq) ? Number(seq) : -1),
});
