/** Finding runs. */
import { type Child, el, foreign, plural } from "../dom.js";
import { choice, field, help, hidden, input, joined, link, question, runLink, title } from "./parts.js";
import type { Query, Session, View } from "./parts.js";
import type { FoundRuns, RunSummary } from "./replies.js";
import { countWords, dayFields, dayWords, gather, hasMore, PAGE_ROWS, timesOf } from "./search.js";
import { claimedTime, STATES, stateWords } from "./words.js";

const FURTHER_FILTERS = ["principal", "on_behalf_of", "state", "from", "to"];

/** Who ran a run, and for whom. */
export function actorWords({ principal, on_behalf_of }: RunSummary): Child {
  const by = principal && el("span", {}, "by ", foreign(principal, 80));
  const party = on_behalf_of && el("span", {}, "for ", foreign(on_behalf_of, 80));
  return (by ?? party) && el("span", {}, ...joined([by, party], " "));
}

function runRow(run: RunSummary): HTMLElement {
  return el(
    "li",
    {},
    el(
      "p",
      { class: "spread" },
      runLink(run.run),
      el("span", { class: "help" }, stateWords(run.state), ` · ${plural(run.count, "event")}`),
    ),
    help(
      ...joined([
        claimedTime(run.opened),
        actorWords(run),
        run.parent_run && el("span", {}, "sub-agent of ", foreign(run.parent_run)),
      ]),
    ),
  );
}

function searchForm(query: Query): HTMLElement {
  const further = el(
    "details",
    FURTHER_FILTERS.some((name) => query[name]) ? { open: "" } : {},
    el("summary", {}, "Filter by day, name or state"),
    el(
      "div",
      { class: "fields" },
      ...dayFields("Active on", query),
      field("State", choice("state", query, [["", "Any"], ...STATES])),
      field("Run by (principal)", input("principal", query)),
      field("On behalf of", input("on_behalf_of", query)),
      el("button", {}, "Apply the filters"),
    ),
  );
  const form = question(
    "runs",
    "Search",
    field("Run id or name, or part of one", input("text", query, "search")),
    hidden("parent_run", query.parent_run ?? ""),
  );
  form.append(further);
  return form;
}

async function results(query: Query, session: Session): Promise<Child[]> {
  const { text = "", principal = "", on_behalf_of = "", parent_run = "", state = "", after = "" } = query;
  const filters = {
    text: text.trim(),
    principal: principal.trim(),
    on_behalf_of: on_behalf_of.trim(),
    parent_run,
    state,
    ...timesOf(query),
  };
  const exact: RunSummary[] = [];
  const found = await gather(after, async (from) => {
    const asked = { ...filters, after: from, limit: String(PAGE_ROWS) };
    const reply = await session.get<FoundRuns>("/v1/search/runs", asked);
    if (reply.exact) exact[0] = reply.exact;
    return { rows: reply.runs, total: reply.total, stoppedAt: reply.stopped_at };
  });

  const isFiltered = Object.values(filters).some(Boolean);
  const last = found.rows.at(-1);
  const days = dayWords(query);
  const count = last
    ? countWords(found, "run", Boolean(after)) + (days && ` active${days}`)
    : isFiltered || after
      ? "No run matches."
      : "This log has no runs yet.";
  const isOnlyMatch = found.total === 1 && last?.run === exact[0]?.run;
  return [
    exact.length > 0 &&
      !isOnlyMatch &&
      el(
        "div",
        { id: "exact-run" },
        el("h4", {}, "The run with this id"),
        el("ul", { class: "rows" }, ...exact.map(runRow)),
      ),
    el(
      "p",
      { class: "spread count" },
      el(
        "strong",
        { id: "run-count" },
        count,
        last && parent_run && el("span", {}, " started by ", runLink(parent_run)),
      ),
      isFiltered && link("runs", {}, "Show all runs"),
    ),
    el("ul", { id: "run-list", class: "rows" }, ...found.rows.map(runRow)),
    el(
      "p",
      { class: "spread pager" },
      after && link("runs", { ...query, after: "" }, "Newest runs"),
      last && hasMore(found) && link("runs", { ...query, after: last.run }, "Older runs"),
    ),
  ];
}

export const runsView: View = (query, session) => ({
  head: [title("Runs"), searchForm(query)],
  load: () => results(query, session),
});
