/** From all that an audit has found to its answer. */
import { chainOf, formatTime } from "../chain/chains.js";
import { quote } from "../fault.js";
import { type Finding, isProven, minedBy } from "./anchors.js";
import type { Misdating } from "./clocks.js";
import type { Coverage, Gathered } from "./coverage.js";
import { attempt, AuditFault, firstOf } from "./fault.js";
import { doubtsAbout } from "./generations.js";
import type { Inquiry } from "./options.js";
import { isBounded, type Period, startsAfter } from "./period.js";
import { incomplete } from "./reach.js";
import { type Answer, answerFor, type Generation, UNDATED } from "./report.js";
import type { CheckedFile } from "./run-files.js";
import type { LoggedRun } from "./runs.js";

export interface AuditedRun extends LoggedRun {
  misdating: Misdating | null;
  /** By its claimed times, or because they cannot be believed. */
  isInPeriod: boolean;
  /** Whether run files were checked, and it is in the period without one that is up to date. */
  isMissing: boolean;
}

export interface Found extends Gathered {
  coverage: Coverage;
  generations: Generation[];
  files: CheckedFile[];
  /** All the log's runs, in the order in which they were opened. */
  runs: AuditedRun[];
}

const isTest = ({ anchor }: Finding): number => Number(chainOf(anchor.chainId).test);

/** The anchor that gives the time: the latest proven one, where a test chain counts only if there is no other. */
export function datingAnchor(findings: readonly Finding[]): Finding | undefined {
  if (findings.some(({ code }) => code === "anchor_mismatch")) return undefined;
  return findings.filter(isProven).sort((a, b) => isTest(a) - isTest(b) || b.anchor.time - a.anchor.time)[0];
}

function provenBy(dated: Finding, findings: readonly Finding[]): Answer {
  // Another anchor can give a tighter bound, if it covers as much and its chain has a stricter clock.
  const [bound = null] = findings
    .filter((other) => isProven(other) && other.size >= dated.size && isTest(other) === isTest(dated))
    .map(minedBy)
    .filter((time) => time !== null)
    .sort((a, b) => a - b);
  const { time, chainId } = dated.anchor;
  const message = `a history of ${dated.size} entries existed by ${formatTime(time)} (${chainOf(chainId).name})`;
  return {
    ...UNDATED,
    verdict: "proven",
    code: null,
    message,
    time,
    no_later_than: bound,
    chain_id: chainId,
  };
}

/** Step 4 of the format, on the anchors alone. */
function answerOfAnchors({ findings, history }: Found): Answer {
  const dated = datingAnchor(findings);
  if (dated) return provenBy(dated, findings);
  const deciding =
    findings.find(({ code }) => code === "anchor_mismatch") ??
    findings.find(({ code }) => code !== "not_final") ??
    findings[0];
  if (deciding?.code) return answerFor(new AuditFault(deciding.code, deciding.message));
  const why =
    history.datings.length > 0 ? "no anchor is under an expected log id" : "the log has no anchor yet";
  return answerFor(new AuditFault("not_anchored", why));
}

/** The first way in which the run files or the hubs' logs disagree with the log file. */
function faultOfEvidence({ files, coverage, runs }: Found): AuditFault | undefined {
  const missing = runs.filter((run) => run.isMissing);
  const lack = `${missing.length} of the runs have no file that is up to date`;
  return [
    ...files.map(({ outcome }) => (outcome instanceof AuditFault ? outcome : undefined)),
    coverage.fork,
    missing[0] && new AuditFault("run_missing", `${lack}, first ${quote(missing[0].id)}`),
  ].reduce(firstOf);
}

/** A verdict on a period must rest on anchored entries, and not on those that the keeper can still change. */
function checkPeriodIsAnchored({ runs, coverage }: Found, period: Period): void {
  const isAnchored = ({ index }: { index: number }): boolean => index < coverage.provenSize;
  const pending = (message: string): AuditFault => new AuditFault("not_anchored", message);
  const unsettled = runs.find(
    (run) => !run.isInPeriod && !startsAfter(run, period) && isAnchored(run.first) && !isAnchored(run.last),
  );
  if (unsettled) {
    throw pending(
      `run ${quote(unsettled.id)} claims to have ended before the period, but its end is not anchored yet`,
    );
  }
  const earliest = runs.find((run) => run.isInPeriod);
  if (earliest && !isAnchored(earliest.first)) throw pending("none of the period's runs is anchored yet");
  if (!earliest && period.from !== null && !coverage.hasAnchorFrom(period.from)) {
    throw pending("nothing has been anchored since the period began");
  }
}

/** Throws if the chains may have anchored something which the audit is about, and which the file lacks. */
function checkWhole({ verdict }: Answer, found: Found, { trust, period }: Inquiry): void {
  if (verdict === "invalid" || verdict === "intact") return;
  found.coverage.checkEnd(period);
  if (verdict !== "proven") return;
  // Without a pinned log id the keeper chose the generation, so the file must contain all the others.
  const [doubt] = trust.logIds ? [] : doubtsAbout(found.generations);
  if (doubt) throw incomplete(doubt);
  if (!isBounded(period)) return;
  found.coverage.checkNoAnchorIsOmitted(period);
  checkPeriodIsAnchored(found, period);
}

export function answerOf(found: Found, inquiry: Inquiry): Answer {
  const answer: Answer = inquiry.trust.noTime
    ? {
        ...UNDATED,
        verdict: "intact",
        code: null,
        message: "the log is consistent, and is the expected keeper's",
      }
    : answerOfAnchors(found);
  const fault =
    faultOfEvidence(found) ??
    attempt(() => {
      checkWhole(answer, found, inquiry);
    });
  return fault ? answerFor(fault) : answer;
}
