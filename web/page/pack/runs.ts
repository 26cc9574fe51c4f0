/** The period's runs: those that need a look first, and then all of them. */
import type { Misdating } from "../../src/audit/clocks.js";
import { AuditFault, verdictFor } from "../../src/audit/fault.js";
import { groupBy } from "../../src/audit/lists.js";
import type { CheckedFile } from "../../src/audit/run-files.js";
import type { AuditedRun, Found } from "../../src/audit/verdict.js";
import { formatTime } from "../../src/chain/chains.js";
import { button, type Child, el, foreign, plural, section, type Tone } from "../dom.js";
import type { Audited } from "./audited.js";

/** How many items a list starts with. */
const FIRST_SHOWN = 100;
const MAX_ID = 120;

/** Fills `holder` with the first items. What is returned says how many are left, also on paper, and offers them. */
function inPortions<Item>(
  holder: HTMLElement,
  items: readonly Item[],
  draw: (item: Item) => HTMLElement,
): Child {
  holder.append(...items.slice(0, FIRST_SHOWN).map(draw));
  if (items.length <= FIRST_SHOWN) return null;
  const total = items.length.toLocaleString("en");
  const note = el("p", { class: "help", tabindex: -1 }, `This list shows ${FIRST_SHOWN} of ${total}. `);
  const showAll = (): void => {
    for (const item of items.slice(FIRST_SHOWN)) holder.append(draw(item));
    note.textContent = `This list shows all ${total}.`;
    note.focus({ preventScroll: true });
  };
  note.append(button("Show all", showAll));
  return note;
}

const MISDATINGS: Record<Misdating, string> = {
  backdated: "claims an earlier time than the anchors allow",
  postdated: "claims a later time than the anchors allow",
  unreadable: "claims a time that cannot be read",
};

/** A heading, what it means, and the runs or files that it is about. */
function group<Item>(
  { id, tone, title, meaning }: { id: string; tone: Tone; title: string; meaning: string },
  items: readonly Item[],
  draw: (item: Item) => Child[],
): Child {
  if (items.length === 0) return null;
  const list = el("ul");
  const rest = inPortions(list, items, (item) => el("li", {}, ...draw(item)));
  const heading = el("h4", {}, `${title} (${items.length.toLocaleString("en")})`);
  return el(
    "div",
    { id, class: "finding", "data-tone": tone },
    heading,
    el("p", { class: "help" }, meaning),
    list,
    rest,
  );
}

const nameOf = (run: AuditedRun): Child[] => [foreign(run.id, MAX_ID)];
const faultOfFile = ({ outcome }: CheckedFile): AuditFault[] =>
  outcome instanceof AuditFault ? [outcome] : [];

/** What became of a run's events. */
function eventsState(run: AuditedRun, files: readonly CheckedFile[], areWanted: boolean): [Tone, string] {
  const [fault] = files.flatMap(faultOfFile);
  if (fault)
    return verdictFor(fault.code) === "invalid" ? ["bad", "Fails its check"] : ["wait", "Unreadable"];
  if (!run.isMissing) return areWanted ? ["good", "Matches"] : ["plain", "Not given"];
  return ["bad", files.some(({ outcome }) => outcome === "outdated") ? "Out of date" : "Missing"];
}

type FilesOf = (run: AuditedRun) => CheckedFile[];

function attentionSection({ handover }: Audited, found: Found, runs: AuditedRun[], filesOf: FilesOf): Child {
  const isOutdated = (run: AuditedRun): boolean => filesOf(run).some(({ outcome }) => outcome === "outdated");
  const groups = [
    group(
      {
        id: "failed-files",
        tone: "bad",
        title: "Files that fail",
        meaning: "Each was changed, damaged, or contradicts the log.",
      },
      found.files.flatMap(faultOfFile),
      ({ message }) => [foreign(message, 400)],
    ),
    group(
      {
        id: "missing-runs",
        tone: "bad",
        title: "Missing",
        meaning: "The log has these runs, but their events were not handed over in full.",
      },
      runs.filter((run) => run.isMissing && filesOf(run).flatMap(faultOfFile).length === 0),
      (run) => [...nameOf(run), isOutdated(run) && " has a file that stops before its last events"],
    ),
    group(
      {
        id: "misdated-runs",
        tone: "wait",
        title: "Misdated",
        meaning:
          "Their times cannot be believed, so they count in every period. A wrong clock can cause this too.",
      },
      runs.filter((run) => run.misdating),
      (run) => [...nameOf(run), run.misdating && ` ${MISDATINGS[run.misdating]}`],
    ),
    group(
      {
        id: "open-runs",
        tone: "wait",
        title: "Still open",
        meaning: "They had not ended when the log was exported, so more events may follow.",
      },
      runs.filter((run) => run.state === "open"),
      nameOf,
    ),
    group(
      {
        id: "abandoned-runs",
        tone: "wait",
        title: "Abandoned",
        meaning: "They were given up without a proper end, so their last steps may not have been recorded.",
      },
      runs.filter((run) => run.state === "abandoned"),
      nameOf,
    ),
    group(
      {
        id: "other-files",
        tone: "plain",
        title: "Other files",
        meaning: "They are no part of this log's audit, and were not checked.",
      },
      [
        ...found.files.filter(({ outcome }) => outcome === "other_log").map(({ name }) => name),
        ...handover.strays,
      ],
      (name) => [foreign(name)],
    ),
  ];
  return groups.some(Boolean) && section("attention", "What needs a look", ...groups);
}

const COLUMNS = ["Run", "Started", "Ended", "Events", "File", "Anchored"];

function claimedTime(seconds: number | null): Child {
  if (seconds === null) return "Unreadable";
  const [day, hour] = formatTime(seconds).split(" ");
  return el("time", {}, el("span", {}, day), " ", el("span", {}, hour));
}

function tableSection(
  { report, handover }: Audited,
  found: Found,
  runs: AuditedRun[],
  filesOf: FilesOf,
): Child {
  if (runs.length === 0) return null;
  const { provenSize } = found.coverage;
  const marked = (tone: Tone, text: string): HTMLElement => el("span", { "data-tone": tone }, text);
  const anchoring = (run: AuditedRun): HTMLElement => {
    if (run.last.index < provenSize) return marked("good", "Yes");
    return marked("wait", run.first.index < provenSize ? "In part" : "Not proven");
  };
  const row = (run: AuditedRun): HTMLElement => {
    const cells: Child[][] = [
      [claimedTime(run.start), run.misdating && marked("wait", " Misdated")],
      run.state === "open"
        ? [marked("wait", "Still open")]
        : [claimedTime(run.end), run.state === "abandoned" && marked("wait", " Abandoned")],
      [run.events.size.toLocaleString("en")],
      [marked(...eventsState(run, filesOf(run), handover.runFiles !== undefined))],
      [anchoring(run)],
    ];
    const data = cells.map((cell, at) =>
      el("td", { "data-label": COLUMNS[at + 1] ?? "" }, el("span", {}, ...cell)),
    );
    return el("tr", {}, el("th", { scope: "row" }, ...nameOf(run)), ...data);
  };

  const body = el("tbody");
  const rest = inPortions(body, runs, row);
  const head = el("thead", {}, el("tr", {}, ...COLUMNS.map((name) => el("th", { scope: "col" }, name))));
  const doubt =
    report.verdict !== "proven" && "This is what the files say; the list is not proven to be whole. ";
  return section(
    "pack-runs",
    `The period's ${plural(runs.length, "run")}`,
    el("p", { class: "help" }, doubt, "Times are in UTC, as claimed by the keeper's own clock."),
    el("table", {}, head, body),
    rest,
  );
}

export function runSections(audited: Audited, found: Found): { attention: Child; table: Child } {
  const runs = found.runs.filter((run) => run.isInPeriod);
  const byRun = groupBy(
    found.files.filter(({ outcome }) => outcome !== "other_log"),
    ({ run }) => run,
  );
  const filesOf: FilesOf = ({ id }) => byRun.get(id) ?? [];
  return {
    attention: attentionSection(audited, found, runs, filesOf),
    table: tableSection(audited, found, runs, filesOf),
  };
}
