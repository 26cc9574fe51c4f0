/** One row for each of many records and files: what it is, how it fared, and why. */
import type { Check } from "./check.js";
import { likeness, placesOf, textName } from "./content.js";
import { damageInWords } from "./damage.js";
import { type Child, el, foreign, plural, sentence, type Tone } from "./dom.js";
import { isArchive, UNPACK, wordingOf } from "./failures.js";
import { type Pairing, stampedName } from "./pairing.js";
import type { Picked } from "./task.js";
import { bestMatches, isExact, MAX_TEXTS, type Text } from "./texts.js";
import { isUnderOtherIds } from "./untimed.js";
import { allOf, blockOf, finding, longTime, nameOf, someOf } from "./wording.js";

export interface Batch extends Pairing {
  checks: Check[];
  texts: Text[];
}

/** The gravest first, which is also the order of the table. */
export const STATES = [
  "invalid",
  "unreadable",
  "noFile",
  "noReceipt",
  "otherText",
  "unchecked",
  "pending",
  "intact",
  "proven",
  "text",
  "kept",
] as const;
export type State = (typeof STATES)[number];

export interface Row {
  state: State;
  tone: Tone;
  label: string;
  /** The file that the row is about. A pasted text has none. */
  picked: Picked | undefined;
  /** More about that file, such as its fingerprint. */
  about: Child[];
  why: Child[];
  check?: Check;
}

/** The name that a receipt's missing file should have. */
export const missingName = ({ evidence }: Check): Child[] => {
  const name = stampedName(evidence.file.name);
  return name ? [foreign(name, 120)] : ["the file of ", nameOf(evidence)];
};

function aboutRecord({ report: { subject, code }, evidence, file }: Check): Child[] {
  switch (subject?.type) {
    case "stamp": {
      const isBeside = !file || stampedName(evidence.path) === file.path.normalize("NFC");
      return [
        !isBeside && el("span", {}, "Receipt: ", nameOf(evidence)),
        file &&
          code !== "digest_mismatch" &&
          el("code", { class: "fingerprint" }, `${subject.digest} (${subject.kind})`),
      ];
    }
    case "run": {
      const abandoned = subject.state === "abandoned" && ", abandoned";
      return ["Run ", foreign(subject.run, 128), `, ${plural(subject.count, "event")}`, abandoned];
    }
    case "capsule":
      return ["Only the signed summary of run ", foreign(subject.run, 128)];
    case "event":
      return [`Event ${subject.event.seq} of run `, foreign(subject.event.run, 128)];
    case "statement":
      return ["A statement of the log's keys"];
    default:
      return [];
  }
}

function recordRow(check: Check): Row {
  const { report, file, evidence, isKept, diagnosis, resaved } = check;
  const { tone, label, headline } = wordingOf(check);
  const state = isUnderOtherIds(check) && tone === "bad" ? "invalid" : (report.verdict ?? "unreadable");
  const row: Row = {
    state,
    tone,
    label,
    picked: file ?? evidence,
    about: aboutRecord(check),
    why: headline,
    check,
  };
  if (report.time !== null) row.why = ["Existed by ", longTime(report.time), `, ${blockOf(check) ?? ""}.`];
  if (state === "unreadable") row.why = [...headline, " ", ...finding(check)];
  if (resaved) row.why = [...headline, ` It differs only by ${allOf(resaved)}.`];
  if (diagnosis?.damage[0]) row.why = [...headline, " ", ...damageInWords(diagnosis.damage[0])];
  if (file || report.subject?.type !== "stamp" || state === "invalid" || state === "unreadable") return row;

  if (isKept) {
    const why = ["It is for an earlier version of the file, which is not here."];
    return { ...row, state: "kept", tone: "plain", label: "Earlier receipt", why };
  }
  const why = ["The receipt is here, but not ", ...missingName(check), "."];
  return { ...row, state: "noFile", tone: "wait", label: "File missing", why };
}

/** The row of a file without a receipt, or of the pasted text. */
function otherRow(picked: Picked | undefined, text: Text | undefined, { checks, others }: Batch): Row {
  const found = checks.flatMap((check) => {
    const matches = text ? bestMatches(text, check.comparison?.matches ?? []) : [];
    return matches[0] ? [{ check, matches, first: matches[0] }] : [];
  });
  const exact = found.filter(({ first }) => isExact(first));
  const best = exact.length > 0 ? exact : found.slice(0, 1);
  const row = { picked, about: [] };
  if (text && best[0]) {
    const [before, after] = likeness(best[0].first);
    const places = someOf(
      best,
      ({ check, matches }) => [...placesOf(matches, false), " in ", nameOf(check.evidence)],
      3,
    );
    const why = [textName(text), before, ...places, after];
    if (exact.length === 0)
      return { ...row, state: "otherText", tone: "wait", label: "Not an exact match", why };
    const isProven = exact.some(({ check }) => check.report.verdict === "proven");
    const label = isProven ? "Matches" : "Matches an unproven record";
    return { ...row, state: "text", tone: isProven ? "good" : "plain", label, why };
  }
  if (!picked) {
    const why = ["It is none of the texts that the sound records here disclose."];
    return { ...row, state: "otherText", tone: "bad", label: "No match", why };
  }
  const isUntried = !text && others.length > MAX_TEXTS && checks.some(({ claims }) => claims?.hasEvents);
  const why = [
    "No receipt here has its name or its fingerprint. ",
    text && "Nor is it a text that a sound record here discloses. ",
    isUntried && sentence(`only up to ${MAX_TEXTS} such files are compared with prompts and outputs`),
    isArchive(picked) && UNPACK,
  ];
  return { ...row, state: "noReceipt", tone: "wait", label: "No receipt", why };
}

export function rowsOf(batch: Batch): Row[] {
  const { checks, others, texts } = batch;
  const rows = [
    ...checks.map(recordRow),
    ...others.map((picked) =>
      otherRow(
        picked,
        texts.find(({ file }) => file === picked.file),
        batch,
      ),
    ),
    ...texts.filter(({ pasted }) => pasted).map((text) => otherRow(undefined, text, batch)),
  ];
  const names = new Intl.Collator("en", { numeric: true });
  return rows.sort(
    (a, b) =>
      STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
      names.compare(a.picked?.path ?? "", b.picked?.path ?? ""),
  );
}
