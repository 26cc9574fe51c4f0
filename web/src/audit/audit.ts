/**
 * The steps of an audit, in order.
 *
 *     log file ─► history ─┬─► anchors, judged by the chains ─┬─► coverage ─► verdict and gaps
 *                          ├─► hubs' logs, other generations ─┘               ▲
 *                          └─► run files ─────────────────────────────────────┘
 */
import { anchorReport, judgeAnchors } from "./anchors.js";
import { misdatingOf } from "./clocks.js";
import { Coverage } from "./coverage.js";
import { type AuditFault, faultOf } from "./fault.js";
import { gapsOf } from "./gaps.js";
import { generationOf, headsOf, surveyGenerations } from "./generations.js";
import { AllMembers } from "./heads.js";
import { comparePrefixes, type History, readHistory } from "./history.js";
import { Hubs } from "./hubs.js";
import { type AuditOptions, type Inquiry, openInquiry } from "./options.js";
import { overlaps } from "./period.js";
import { type AuditReport, reportOfFault } from "./report.js";
import { checkRunFiles } from "./run-files.js";
import { type AuditFile, requireFile } from "./source.js";
import { answerOf, type AuditedRun, type Found } from "./verdict.js";

/** Checks all else against a log file that is sound in itself. */
async function examine(log: AuditFile, history: History, inquiry: Inquiry): Promise<Found> {
  const { trust, chains, progress, period, runFiles } = inquiry;
  const { origin } = history.genesis;
  const hubs = await Hubs.read(origin, inquiry);
  const findings = await judgeAnchors(history.datings, inquiry);
  const surveyed = await surveyGenerations(origin, findings, chains);
  const otherHeads = [...headsOf(surveyed), ...hubs.memberHeads];
  const startsWith = await comparePrefixes(history, otherHeads, progress.documents(log, "log"));
  const gathered = { history, findings, hubs, startsWith };
  const coverage = new Coverage(gathered, trust);
  const generations = [
    ...surveyed.map((generation) => generationOf(generation, startsWith)),
    ...hubs.generations(coverage.provenIds, startsWith),
  ];

  const files = await checkRunFiles(runFiles ?? [], history, progress);
  const shown = new Set(files.filter(({ outcome }) => outcome === "current").map(({ run }) => run));
  const runs = Array.from(history.runs.byId.values(), (run): AuditedRun => {
    // A claim that the anchors contradict takes no run out of the audit.
    const misdating = misdatingOf(run, coverage.clocks);
    const isInPeriod = overlaps(run, period) || misdating !== null;
    return {
      ...run,
      misdating,
      isInPeriod,
      isMissing: isInPeriod && runFiles !== null && !shown.has(run.id),
    };
  });
  return { ...gathered, coverage, generations, files, runs };
}

function reportOf(found: Found, inquiry: Inquiry, members: number): AuditReport {
  const { history, findings, generations } = found;
  const answer = answerOf(found, inquiry);
  const runs = found.runs.filter((run) => run.isInPeriod);
  const idsOf = (belongs: (run: AuditedRun) => boolean): string[] => runs.filter(belongs).map(({ id }) => id);
  return {
    schema_version: 1,
    ...answer,
    not_checked: gapsOf(found, inquiry, answer),
    origin: history.genesis.origin,
    size: history.size,
    root: history.root,
    anchors: findings.map(anchorReport),
    key_changes: history.keys.length - 1,
    members,
    runs: runs.length,
    open_runs: idsOf((run) => run.state === "open"),
    abandoned_runs: idsOf((run) => run.state === "abandoned"),
    missing_runs: idsOf((run) => run.isMissing),
    misdated_runs: idsOf((run) => run.misdating !== null),
    generations,
  };
}

/** A report, with all that lies behind it, or else with the fault that ended the audit early. */
export interface AuditInspection {
  report: AuditReport;
  found?: Found;
  fault?: AuditFault;
}

/** `audit` for the page, which shows each run and each file. */
export async function inspectLog(log: AuditFile, options: AuditOptions): Promise<AuditInspection> {
  try {
    requireFile(log, "the log");
    const inquiry = await openInquiry(options);
    const watcher = new AllMembers();
    const history = await readHistory(inquiry.progress.documents(log, "log"), { ...inquiry, watcher });
    const found = await examine(log, history, inquiry);
    return { report: reportOf(found, inquiry, watcher.count), found };
  } catch (error) {
    const fault = faultOf(error);
    return { report: reportOfFault(fault), fault };
  }
}

/**
 * Audits a log file (`.peaklog.jsonl`), given as its contents: is the log's history whole?
 *
 * Bad evidence is an answer, not an exception: accept a log only if `verdict` is `"proven"`. The promise rejects
 * only when a `Blob` cannot be read, or `onProgress` throws.
 */
export async function audit(log: AuditFile, options: AuditOptions = {}): Promise<AuditReport> {
  return (await inspectLog(log, options)).report;
}
