/** The card at the top of an audit's report: whole or not, and for which period. */
import { type AuditFault, HubIsPinned, verdictFor } from "../../src/audit/fault.js";
import { UnreadableHub } from "../../src/audit/hubs.js";
import { isBounded } from "../../src/audit/period.js";
import { datingAnchor } from "../../src/audit/verdict.js";
import { chainOf } from "../../src/chain/chains.js";
import type { Verdict } from "../../src/index.js";
import { type Child, el, foreign, plural, sentence, type Tone } from "../dom.js";
import { verdictCard } from "../result.js";
import { caveatsOf, longTime } from "../wording.js";
import { type Audited, periodInWords } from "./audited.js";
import { reasonOf } from "./reasons.js";

const LOOKS: Record<Verdict | "unreadable", { tone: Tone; label: string }> = {
  proven: { tone: "good", label: "Proven" },
  intact: { tone: "wait", label: "Intact, time not checked" },
  pending: { tone: "wait", label: "Pending" },
  unchecked: { tone: "plain", label: "Not checked" },
  invalid: { tone: "bad", label: "Invalid" },
  unreadable: { tone: "plain", label: "Unreadable" },
};

const MAX_MESSAGE = 600;
const ENTER_LOG_ID =
  "To rule out another history, enter the log id that you and the keeper agreed on beforehand. " +
  "Never take it from these files.";
const ADD_HUB_LOG =
  "The hub may have anchored more than these files show. " +
  "To rule out another history, ask for a new pack, or add the hub's newest log as hub.peaklog.jsonl.";
const MAY_STOP_SHORT =
  "The anchors may stop short of the period's end, so its last part could still be changed. Ask for a newer pack.";

/** The verifier's own account. It may quote the files. */
const detail = (message: string, file?: string): HTMLElement =>
  el("span", { class: "detail" }, foreign(file ? `${file}: ${message}.` : sentence(message), MAX_MESSAGE));

/** Says whose choice the period is. Anyone can edit a pack's claim. */
function periodOrigin({ handover: { claimed }, period }: Audited): Child[] {
  if (!claimed) return [];
  if (claimed.from === period.from && claimed.to === period.to) {
    return ["This period is the one that the pack claims. Make sure that it is the one that you asked for."];
  }
  return ["You chose this period. The pack was made for ", ...periodInWords(claimed), "."];
}

/** What an auditor should look into even when the audit passes. */
function attention({ report }: Audited): string | false {
  const counts = [
    report.misdated_runs.length > 0 &&
      plural(report.misdated_runs.length, "run is misdated", "runs are misdated"),
    report.open_runs.length > 0 &&
      plural(report.open_runs.length, "run is still open", "runs are still open"),
    report.abandoned_runs.length > 0 &&
      plural(report.abandoned_runs.length, "run was abandoned", "runs were abandoned"),
  ].filter((text) => text !== false);
  return counts.length > 0 && `${new Intl.ListFormat("en-GB").format(counts)}.`;
}

function runsShown({ report, handover }: Audited): string {
  if (report.runs === 0) return "It has no run in this period. ";
  const runs = `It has ${plural(report.runs, "run")} in this period`;
  if (!handover.runFiles) return `${runs}. No run files were given, so no events were checked. `;
  return `${runs}, ${report.runs === 1 ? "" : "each "}with its events as they were signed. `;
}

const strayCount = ({ found, handover }: Audited): number =>
  handover.strays.length + (found?.files.filter(({ outcome }) => outcome === "other_log").length ?? 0);

function provenCard(audited: Audited): HTMLElement {
  const { report, found, period } = audited;
  const gaps = new Set(report.not_checked.map(({ code }) => code));
  const isOnlyHistory = !gaps.has("only_history");
  // A file that has all that is anchored passes, even if the keeper stopped anchoring within the period.
  const isCovered = found?.coverage.covers(period);
  const dated = found && datingAnchor(found.findings);
  const chain = chainOf(report.chain_id ?? 0).name;
  const entries = plural(dated?.size ?? 0, "entry", "entries");
  const unanchored = found?.runs.filter(
    (run) => run.isInPeriod && run.last.index >= found.coverage.provenSize,
  ).length;
  const warning = (text: string | false): Child[] => [text && el("strong", {}, text)];
  const caveats = caveatsOf(audited);
  return verdictCard({
    tone: caveats.length > 0 ? "wait" : LOOKS.proven.tone,
    label: `${LOOKS.proven.label} ${caveats.map(([short]) => short).join(", ")}`.trim(),
    headline: [
      isOnlyHistory ? "The log is whole" : "This history is whole",
      ...(isBounded(period) ? [" for ", ...periodInWords(period)] : []),
      !isCovered && ", as far as it is anchored",
      isOnlyHistory ? "." : ", but it may not be the keeper's only one.",
    ],
    paragraphs: [
      warning(!isCovered && period.to !== null && MAY_STOP_SHORT),
      [runsShown(audited), ...warning(attention(audited))],
      [
        `${chain} confirms that the log's first ${entries} existed, unchanged, by `,
        longTime(report.time ?? 0),
        ".",
      ],
      warning(
        !!unanchored &&
          `${plural(unanchored, "run is", "runs are")} not fully anchored, and could still be changed.`,
      ),
      ...caveats.map(([, long]) => warning(long)),
      [
        gaps.has("keeper") && "Anyone can make such a log. ",
        !isOnlyHistory && (audited.settings.logIds ? ADD_HUB_LOG : ENTER_LOG_ID),
      ],
      periodOrigin(audited),
      [
        strayCount(audited) > 0 &&
          `This says nothing of ${plural(strayCount(audited), "other file")} that you chose.`,
      ],
    ],
  });
}

function intactCard(audited: Audited): HTMLElement {
  return verdictCard({
    ...LOOKS.intact,
    headline: ["The files are the expected keeper's, and agree with each other."],
    paragraphs: [
      [
        "No chain was asked, so this does not show that the log is whole: the keeper could have rewritten it.",
      ],
      ["The audit was for ", ...periodInWords(audited.period), ". ", runsShown(audited), attention(audited)],
      periodOrigin(audited),
    ],
  });
}

/** The log file, or the hub's, at which the audit stopped. A run file's fault names its own file. */
function faultyFile({ fault, handover }: Audited): string | undefined {
  if (fault instanceof UnreadableHub)
    return handover.hubs.find(([, contents]) => contents === fault.file)?.[0];
  return fault && handover.log[0];
}

export function auditCard(audited: Audited): HTMLElement {
  const { verdict, code, message, first_bad_event } = audited.report;
  if (code === null) return verdict === "proven" ? provenCard(audited) : intactCard(audited);
  const [headline, advice] = reasonOf(audited, code);
  const file = faultyFile(audited) ?? fileNamedBy(audited);
  return verdictCard({
    ...LOOKS[verdict ?? (audited.fault instanceof HubIsPinned ? "unchecked" : "unreadable")],
    headline: [headline],
    paragraphs: [
      [code !== "run_missing" && detail(file ? message.replace(`${file}: `, "") : message, file)],
      [
        code === "event_count_mismatch" &&
          first_bad_event !== null &&
          `The first event that is wrong or missing is number ${first_bad_event}.`,
      ],
      [advice],
      ["The audit was for ", ...periodInWords(audited.period), ". ", ...periodOrigin(audited)],
    ],
  });
}

/** The run file whose fault decided the audit. */
function fileNamedBy({ found, report }: Audited): string | undefined {
  return found?.files.find(({ outcome }) => typeof outcome !== "string" && outcome.message === report.message)
    ?.name;
}

/** The card for files, or a period, with which no audit can start. */
export function refusalCard(headline: string, { code, message }: AuditFault): HTMLElement {
  return verdictCard({
    ...LOOKS[verdictFor(code) ?? "unreadable"],
    headline: [headline],
    paragraphs: [[el("span", { class: "detail" }, foreign(`The reason: ${message}.`, MAX_MESSAGE))]],
  });
}
