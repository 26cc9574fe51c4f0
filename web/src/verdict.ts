/** From what the checks found to a verdict, and to the list of what it leaves open. */
import { type AnchorStatus, type Finding, readsLatest } from "./chain/anchors.js";
import { chainOf, formatTime } from "./chain/chains.js";
import { commitmentsOf } from "./content.js";
import { type Code, INVALID_CODES } from "./fault.js";
import type { Trust } from "./options.js";
import type { AnchorReport, NotChecked, Report, SubjectReport, Verdict } from "./report.js";

export interface Outcome {
  code: Code | null;
  message: string;
  /** The anchor that gives the time. Only a proven outcome has one. */
  dated?: Finding;
  /** The tightest bound that the proven anchors give, if any of their chains has a known clock. */
  bound?: number | null;
}

export function verdictOf({ code, dated }: Outcome): Verdict | null {
  if (code === null) return dated ? "proven" : "intact";
  if (code === "malformed") return null;
  if (INVALID_CODES.some((invalid) => invalid === code)) return "invalid";
  return ["run_open", "not_anchored", "not_final"].includes(code) ? "pending" : "unchecked";
}

const isTest = ({ anchor }: Finding): number => Number(chainOf(anchor.chainId).test);

/** The earliest proven anchor. One on a test chain counts only if there is no other. */
function earliestProven(findings: Finding[]): Finding | undefined {
  return findings
    .filter(({ status }) => status === "proven")
    .sort((a, b) => isTest(a) - isTest(b) || a.anchor.time - b.anchor.time)[0];
}

/** The latest time at which the anchor's block can really have been made. */
function boundOf({ anchor }: Finding): number | null {
  const { slack } = chainOf(anchor.chainId);
  return slack === null ? null : anchor.time + slack;
}

/** A later anchor can give the bound, if its chain has a stricter clock. A test chain bounds no other chain. */
function tightestBound(findings: Finding[], dated: Finding): number | null {
  const bounds = findings
    .filter((finding) => finding.status === "proven" && isTest(finding) === isTest(dated))
    .map(boundOf)
    .filter((bound) => bound !== null);
  return bounds.sort((a, b) => a - b)[0] ?? null;
}

function outcomeOfAnchors(findings: Finding[]): Outcome {
  const first = (...codes: (AnchorStatus & Code)[]): Outcome | undefined => {
    const found = findings.find(({ status }) => codes.some((code) => code === status));
    return found && { code: found.status as Code, message: found.message };
  };
  const dated = earliestProven(findings);
  const proven = dated && {
    code: null,
    message: `the record existed by ${formatTime(dated.anchor.time)} (${chainOf(dated.anchor.chainId).name})`,
    dated,
    bound: tightestBound(findings, dated),
  };
  const none =
    findings.length > 0 ? "no anchor is under the expected log id" : "the receipt has no anchor yet";
  return (
    first("anchor_mismatch") ??
    proven ??
    first("untrusted_registry", "no_chain", "chain_unreachable") ??
    first("not_final") ?? { code: "not_anchored", message: none }
  );
}

/** The outcome for evidence that passed every check short of the chain. */
export function outcomeOf(findings: Finding[], subject: SubjectReport, trust: Trust): Outcome {
  const outcome = trust.noTime
    ? { code: null, message: "the record is unchanged and in the expected log" }
    : outcomeOfAnchors(findings);
  const verdict = verdictOf(outcome);
  if (
    subject.type === "run" &&
    subject.state === "open" &&
    verdict !== "invalid" &&
    verdict !== "unchecked"
  ) {
    return { code: "run_open", message: "the run was still open, so the file may hold only its beginning" };
  }
  return outcome;
}

export function timesOf({ dated, bound }: Outcome): Pick<Report, "time" | "no_later_than" | "chain_id"> {
  if (!dated) return { time: null, no_later_than: null, chain_id: null };
  const { time, chainId } = dated.anchor;
  return { time, no_later_than: bound ?? null, chain_id: chainId };
}

/** How an anchor fared, unless it was passed over. */
export function anchorReports(finding: Finding): AnchorReport[] {
  const { anchor, logId, size, root, via, status, message } = finding;
  if (status === "passed_over") return [];
  const { chainId, registry, time } = anchor;
  const code = status === "proven" ? null : status;
  const outcome: Outcome = code
    ? { code, message }
    : { code, message, dated: finding, bound: boundOf(finding) };
  const { no_later_than } = timesOf(outcome);
  const verdict = verdictOf(outcome) ?? "unchecked";
  return [
    {
      chain_id: chainId,
      registry,
      log_id: logId,
      size,
      root,
      time,
      no_later_than,
      via,
      verdict,
      code,
      message,
    },
  ];
}

const NOT_CHECKED: Record<NotChecked["code"], string> = {
  file: "whether any particular file is the one that was stamped: none was given",
  content: "prompts, outputs and other private content: events hold only commitments to them",
  binding: "whether the record was made for this log: its keeper could have taken it from another log",
  keeper: "who keeps this log: no expected origin or key was given",
  only_history: "whether this is the keeper's only history: no expected log id was given",
  key_revocation: "whether a signing key was revoked later: that takes an audit of the whole log",
  completeness: "whether other records are missing or withheld: that takes an audit of the whole log",
  time: "when the record existed: no chain was asked",
  finality: "whether the anchor is final: the chain could still undo it",
  test_chain: "the time, for anyone else: an anchor on a test or development chain proves nothing to others",
  clock: "how far this chain lets a block be backdated: the verifier does not know the chain's rules",
  other_anchors: "some of the receipt's other anchors",
  block_hash: "whether the block hash is of a final block of that chain: it was taken on trust",
};

const ONLY_HISTORY_AT_HUB =
  "whether the hub logged another history of this log: that takes an audit with the hub's log";

export interface Scope {
  subject: SubjectReport;
  trust: Trust;
  hasFile: boolean;
  /** The names of the content that was handed in. */
  opened: string[];
  /** Whether every check that needs no chain has passed. */
  isSound: boolean;
  findings: Finding[];
  /** Null until the receipt is known to be sound, and for anything but a stamp. */
  bound: boolean | null;
}

export function notChecked(
  { subject, trust, hasFile, opened, findings, bound }: Scope,
  outcome: Outcome,
): NotChecked[] {
  const chainId = outcome.dated?.anchor.chainId;
  const chain = chainId === undefined ? undefined : chainOf(chainId);
  const committed = subject.type === "event" ? [...commitmentsOf(subject.event).keys()] : [];
  // The registry takes only one history for a log id. That a hub did the same takes an audit to show.
  const restsOnHub = !!chain && !findings.some(({ status, via }) => status === "proven" && via === null);
  const applies: Record<NotChecked["code"], boolean> = {
    file: subject.type === "stamp" && !hasFile,
    content:
      subject.type === "run" ||
      subject.type === "capsule" ||
      committed.some((name) => !opened.includes(name)),
    binding: bound === false || subject.type === "event",
    // A log id is derived from the origin, so a proven anchor under a pinned one pins the origin too.
    keeper: !trust.origin && !trust.key && !(trust.logIds && chain),
    only_history: !trust.logIds || trust.noTime || restsOnHub,
    key_revocation: true,
    completeness: true,
    time: trust.noTime,
    finality: chainId !== undefined && readsLatest(trust, chainId),
    test_chain: chain?.test === true,
    clock: chain?.slack === null && !chain.test,
    other_anchors: !!chain && findings.some(({ status }) => status !== "proven" && status !== "passed_over"),
    block_hash: !!chain && !!trust.block,
  };
  const texts =
    trust.logIds && restsOnHub ? { ...NOT_CHECKED, only_history: ONLY_HISTORY_AT_HUB } : NOT_CHECKED;
  const codes = Object.keys(applies) as NotChecked["code"][];
  return codes.filter((code) => applies[code]).map((code) => ({ code, text: texts[code] }));
}
