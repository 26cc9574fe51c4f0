/** The result for many records: a total, what is missing, and a table. */
import { visible } from "../src/fault.js";
import type { Check } from "./check.js";
import { checkedOn, codes, type Fact, notCheckedSection, pinFacts } from "./details.js";
import { button, type Child, code, el, facts, foreign, plural, section, type Tone } from "./dom.js";
import { unopened, wordingOf } from "./failures.js";
import { topOf } from "./picked.js";
import { Unopened } from "./reading.js";
import { resultOf, verdictCard } from "./result.js";
import { type Batch, missingName, type Row, rowsOf, type State, STATES } from "./rows.js";
import type { RecordsTask } from "./task.js";
import { caveatsOf, latestPossible, longTime, nameOf, NO_TIME, someOf, type Wording } from "./wording.js";

const MAX_LOGS = 10;

/** What follows a count of rows in each state: for one row, and for several. */
const COUNTED: Record<State, [one: string, several?: string]> = {
  invalid: ["invalid"],
  unreadable: ["unreadable"],
  noFile: ["file missing", "files missing"],
  noReceipt: ["without a receipt"],
  otherText: ["text that does not match exactly", "texts that do not match exactly"],
  unchecked: ["not checked"],
  pending: ["pending"],
  intact: ["intact"],
  proven: ["proven"],
  text: ["matching text", "matching texts"],
  kept: ["receipt for an earlier version", "receipts for earlier versions"],
};

/** The label of the total, by the gravest state among the rows. */
const LABELS: Partial<Record<State, [Tone, string]>> = {
  invalid: ["bad", "Not all valid"],
  noFile: ["wait", "Incomplete"],
  noReceipt: ["wait", "Incomplete"],
  otherText: ["wait", "Not all texts match"],
};

function tally(rows: Row[]): string {
  return STATES.flatMap((state) => {
    const count = rows.filter((row) => row.state === state).length;
    const [one, several = one] = COUNTED[state];
    return count > 0 ? plural(count, one, several) : [];
  }).join(", ");
}

/** Texts and earlier receipts are listed, but are not records of the delivery. */
const isRecord = ({ state }: Row): boolean => state !== "text" && state !== "otherText" && state !== "kept";

const latest = (times: (number | null)[]): number | null =>
  times.includes(null) ? null : times.reduce<number>((a, b) => Math.max(a, b ?? 0), 0);

function totalOf(rows: Row[]): Wording {
  const records = rows.filter(isRecord);
  const beside = rows.filter((row) => !isRecord(row));
  const checksIn = (state: State): Check[] =>
    rows.flatMap((row) => (row.state === state ? (row.check ?? []) : []));
  const proven = checksIn("proven");
  const caveats = new Map(proven.flatMap(caveatsOf));
  const withoutFile = checksIn("noFile");
  const withoutReceipt = rows.flatMap(({ state, picked }) => (state === "noReceipt" ? (picked ?? []) : []));
  const logs = new Set(records.flatMap(({ check }) => check?.report.origin ?? [])).size;
  const [firstUnchecked] = checksIn("unchecked").map(wordingOf);
  const missing = (what: string, names: Child[]): Child[] => [el("strong", {}, what), ...names, "."];
  const paragraphs: Child[][] = [
    [`Total: ${tally(records)}.`, beside.length > 0 && ` Beside them: ${tally(beside)}.`],
    withoutFile.length > 0 ? missing("Missing files: ", someOf(withoutFile, missingName)) : [],
    withoutReceipt.length > 0
      ? missing(
          "Missing receipts, for: ",
          someOf(withoutReceipt, (it) => [nameOf(it)]),
        )
      : [],
    [logs > 1 && `The records come from ${logs} different logs.`],
    ...[...caveats.values()].map((long) => [long]),
    [
      proven.some(({ settings }) => settings.block) &&
        "This was checked offline. It holds only if the block hashes that you entered came from a source other than the keeper.",
    ],
    [checksIn("intact").length > 0 && NO_TIME],
    firstUnchecked ? [...firstUnchecked.headline, " ", ...(firstUnchecked.paragraphs[0] ?? [])] : [],
  ];

  const gravest = rows[0]?.state;
  const all = records.length === 1 ? "The record" : `All ${plural(records.length, "record")}`;
  const time = latest(proven.map(({ report }) => report.time));
  if (gravest === "proven" && time !== null) {
    const bound = latestPossible(latest(proven.map(({ report }) => report.no_later_than)));
    return {
      tone: caveats.size > 0 ? "wait" : "good",
      label: `All proven ${[...caveats.keys()].join(", ")}`.trim(),
      headline: [`${all} existed by `, longTime(time), "."],
      paragraphs: [["That is the latest of their times. ", ...bound], ...paragraphs],
    };
  }
  if (gravest === "intact") {
    const headline = [`${all} ${records.length === 1 ? "is" : "are"} as the expected log signed.`];
    return { tone: "wait", label: "All intact, time not checked", headline, paragraphs };
  }
  if (gravest === "unchecked" && records.every(({ state }) => state === "unchecked")) {
    const headline = [`The time has not been checked yet, for ${plural(records.length, "record")}.`];
    return { tone: "plain", label: "Not checked", headline, paragraphs };
  }
  const [tone, label] = (gravest && LABELS[gravest]) ?? ["wait", "Not all proven"];
  const share = proven.length > 0 ? proven.length.toLocaleString("en") : "None";
  const verb = proven.length > 1 ? "are" : "is";
  const soFar = checksIn("unchecked").some(({ fault }) => !fault) ? " so far" : "";
  const headline = [`${share} of ${plural(records.length, "record")} ${verb} proven${soFar}.`];
  return { tone, label, headline, paragraphs };
}

function tableRow(
  { tone, label, picked, about, why, check }: Row,
  folder: string,
  open: (check: Check, from: HTMLElement) => void,
): HTMLElement {
  const details: HTMLElement | undefined =
    check &&
    button(
      "Details",
      () => {
        open(check, details ?? row);
      },
      { "aria-label": `Details of ${visible(picked?.path ?? "")}` },
    );
  const row = el(
    "tr",
    { "data-tone": tone },
    el(
      "th",
      { scope: "row" },
      picked ? foreign(picked.path.slice(folder.length)) : "The pasted text",
      el("div", { class: "help" }, ...about),
    ),
    el("td", { class: "state" }, label),
    el("td", {}, ...why, " ", details),
  );
  return row;
}

function detailsSection({ checks, passedOver }: Batch, task: RecordsTask): HTMLElement {
  const logs = new Map(
    checks.flatMap(({ receipt }) => (receipt ? [[receipt.genesis.origin, receipt.genesis.name]] : [])),
  );
  const logFacts = [...logs]
    .slice(0, MAX_LOGS)
    .map(([origin, name]): Fact => [
      "Log's origin",
      el("div", {}, code(origin), el("div", {}, "Claimed name: ", foreign(name, 80))),
    ]);
  const logIds = new Set(checks.flatMap(({ dating }) => dating?.logId ?? []));
  return section(
    "details",
    "Details",
    facts([
      checkedOn(),
      ...logFacts,
      ["Other logs", logs.size > MAX_LOGS && `${logs.size - MAX_LOGS} more`],
      ["Log ids", codes(...logIds)],
      ...pinFacts(task.settings),
      ...[...(task.blockHashes ?? [])].map(([block, hash]): Fact => [
        `Hash entered for ${block}`,
        code(hash),
      ]),
      [
        "System files passed over",
        passedOver.length > 0 && el("span", {}, ...someOf(passedOver, ({ path }) => [foreign(path, 80)])),
      ],
    ]),
  );
}

export function batchOf(batch: Batch, task: RecordsTask): HTMLElement[] {
  const rows = rowsOf(batch);
  const [top = "", ...otherTops] = new Set(task.files.map(topOf));
  const folder = top.endsWith("/") && otherTops.length === 0 ? top : "";
  const open = (check: Check, from: HTMLElement): void => {
    const back = button("Back to all records", () => {
      task.show(parts);
      from.focus();
    });
    const matched = batch.texts.filter((text) =>
      check.comparison?.matches.some((match) => match.text === text),
    );
    void resultOf(check, matched)
      .catch((error: unknown) => {
        if (!(error instanceof Unopened) && !task.signal.aborted) throw error;
        return [verdictCard(unopened(check.evidence.file))];
      })
      .then((record) => {
        task.show([back, ...record]);
      });
  };
  const columns = ["File", "Result", "When, or why not"].map((name) => el("th", { scope: "col" }, name));
  const body = el("tbody");
  for (const row of rows) body.append(tableRow(row, folder, open));
  const sound = batch.checks.filter(({ report }) => report.verdict !== "invalid");
  const parts = [
    verdictCard(totalOf(rows)),
    section(
      "records",
      "Each record",
      folder && el("p", { class: "help" }, "In the folder ", foreign(folder, 120)),
      el("table", {}, el("thead", {}, el("tr", {}, ...columns)), body),
    ),
    notCheckedSection(
      sound,
      "Whether a file and its receipt were both left out: compare the total with what you were promised.",
    ),
    detailsSection(batch, task),
  ];
  return parts;
}
