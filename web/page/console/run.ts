/** One run: what stands out in it, its sub-agents, and then its events. */
import { runPath } from "../../src/client/connection.js";
import { type Child, el, facts, foreign, plural } from "../dom.js";
import { eventsSection } from "./events.js";
import { evidenceButtons, runFile } from "./evidence.js";
import { badge, claim, help, joined, link, list, optional, present, runLink, title } from "./parts.js";
import type { Query, Session, View } from "./parts.js";
import type { Flagged, LinkedRun, Overview, RunDetail } from "./replies.js";
import { actorWords } from "./runs.js";
import { problem } from "./trouble.js";
import { claimedTime, FLAGS, number, stateWords } from "./words.js";

/** How many sub-agents are listed at first. Each that has a run of its own costs a request. */
const FIRST_SUBAGENTS = 5;
/** How many events a tile links to by number. */
const TILE_EVENTS = 3;

const countOf = ({ flag, count }: Flagged): string => plural(count, FLAGS[flag].one, FLAGS[flag].many);

function tile(id: string, { flag, count, first }: Flagged): HTMLElement {
  const { one, many, meaning, tone } = FLAGS[flag];
  const heading = [el("strong", {}, number(count)), ` ${count === 1 ? one : many}`];
  if (count === 0) return el("li", { "data-flag": flag, class: "none" }, el("p", {}, ...heading));
  const eventLine = ({ seq, tool }: Flagged["first"][number]): HTMLElement =>
    el(
      "li",
      {},
      link("run", { id, seq: String(seq) }, `Event ${seq}`),
      tool && " ",
      tool && foreign(tool, 40),
    );
  return el(
    "li",
    { "data-flag": flag, "data-tone": tone },
    el("p", {}, link("run", { id, flag }, ...heading)),
    help(meaning),
    el(
      "ul",
      { class: "bare" },
      ...first.slice(0, TILE_EVENTS).map(eventLine),
      count > TILE_EVENTS && el("li", {}, link("run", { id, flag }, `All ${number(count)}`)),
    ),
  );
}

function tiles(id: string, { flags }: Overview): HTMLElement {
  // The rare flag would only puzzle a reader of a run that does not have it.
  const shown = flags.filter(({ flag, count }) => count > 0 || flag !== "despite_denial");
  return el("ul", { id: "stands-out", "aria-label": "What stands out" }, ...shown.map((it) => tile(id, it)));
}

/** A sub-agent with a run of its own. What stands out there is fetched afterwards, so that the view need not wait. */
function spawnedRow(run: LinkedRun, session: Session): HTMLElement {
  const flagged = el("p", { class: "inline help" }, "Looking…");
  const describe = ({ flags, spawned, agent_count }: Overview): void => {
    const found = flags.filter(({ count }) => count > 0);
    const links = found.map((it) =>
      link("run", { id: run.run, flag: it.flag }, badge(FLAGS[it.flag].tone, countOf(it))),
    );
    const own = spawned.count + agent_count;
    flagged.replaceChildren(
      ...present([
        ...links,
        links.length === 0 && el("span", {}, "Nothing stands out in its own events."),
        own > 0 && el("span", {}, `It has ${plural(own, "sub-agent")}.`),
      ]),
    );
  };
  session
    .get<Overview>(runPath(run.run, "/overview"))
    .then(describe)
    .catch(() => (flagged.textContent = "Its events could not be read. Open it to see why."));
  const about = joined([stateWords(run.state), plural(run.count, "event"), actorWords(run)]);
  return el(
    "li",
    {},
    el(
      "p",
      { class: "spread" },
      el("span", {}, runLink(run.run), claim(run.claimed_by)),
      el("span", { class: "help" }, ...about),
    ),
    flagged,
  );
}

function agentRow(id: string, { name, agent_type, count, flags }: Overview["agents"][number]): HTMLElement {
  return el(
    "li",
    {},
    el(
      "p",
      { class: "spread" },
      link("run", { id, agent: name }, ...joined([optional(agent_type), foreign(name, 80)])),
      el("span", { class: "help" }, `${plural(count, "event")} of this run`),
    ),
    el(
      "p",
      { class: "inline help" },
      ...flags.map((flag) =>
        link("run", { id, flag, agent: name }, badge(FLAGS[flag].tone, FLAGS[flag].badge)),
      ),
    ),
  );
}

function subagents(id: string, { agents, agent_count, spawned }: Overview, session: Session): Child {
  const count = agent_count + spawned.count;
  if (count === 0) return null;
  const rows = [
    ...spawned.runs.map((run) => () => spawnedRow(run, session)),
    ...agents.map((agent) => () => agentRow(id, agent)),
  ];
  return el(
    "section",
    { id: "subagents" },
    el("h3", {}, plural(count, "sub-agent")),
    spawned.count > 0 && help("The counts above leave out a sub-agent that has a run of its own."),
    list(rows, (row) => row(), undefined, FIRST_SUBAGENTS),
    rows.length < count && help(`Only ${rows.length} are listed here.`),
    spawned.count > FIRST_SUBAGENTS && help(link("runs", { parent_run: id }, "Search their runs")),
  );
}

/** The runs that this one follows from or leads to. */
function relatives(run: RunDetail, overview: Overview | null): Child {
  const linked = (field: "parent_run" | "continues", words: string): Child =>
    run[field] &&
    el(
      "span",
      {},
      words,
      runLink(run[field]),
      claim(run.claimed_links.includes(field) ? run.opened_by : null),
    );
  const later = (overview?.continued_by.runs ?? []).map((it) =>
    el("span", {}, "Carried on in ", runLink(it.run), claim(it.claimed_by)),
  );
  const parts = joined([linked("parent_run", "Sub-agent of "), linked("continues", "Carries on "), ...later]);
  return parts.length > 0 && el("p", {}, ...parts);
}

function particulars(run: RunDetail, session: Session): HTMLElement {
  return el(
    "details",
    { id: "about-run" },
    el("summary", {}, "Details and run file"),
    facts([
      ["Run by (principal)", optional(run.principal)],
      ["On behalf of", optional(run.on_behalf_of)],
      ["Opened (claimed)", claimedTime(run.opened)],
      ["Last written (claimed)", claimedTime(run.updated)],
      ["Opened with the token", foreign(run.opened_by)],
      ["Ended with the token", optional(run.ended_by)],
    ]),
    evidenceButtons(session, runFile(run.run)),
  );
}

async function runBody(query: Query, session: Session): Promise<Child[]> {
  const id = query.id ?? "";
  const run = await session.get<RunDetail>(runPath(id));
  const summary = help(
    ...joined([
      el("strong", {}, stateWords(run.state)),
      run.reason && el("span", {}, "reason: ", foreign(run.reason)),
      plural(run.count, "event"),
      claimedTime(run.opened),
      actorWords(run),
    ]),
  );
  try {
    const overview = await session.get<Overview>(runPath(id, "/overview"));
    const events = await eventsSection(query, overview, session);
    return [
      summary,
      relatives(run, overview),
      tiles(id, overview),
      particulars(run, session),
      subagents(id, overview, session),
      events,
    ];
  } catch (error) {
    // What is known of the run stays on show, but no count: a zero would read as an all-clear.
    return [summary, relatives(run, null), problem(error), particulars(run, session)];
  }
}

export const runView: View = (query, session) => ({
  head: [title("Run ", foreign(query.id ?? "", 128))],
  load: () => runBody(query, session),
});
