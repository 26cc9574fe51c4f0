/** Why an audit did not pass, in an auditor's words, and what to do about it. */
import { type AuditCode, AuditFault, HubIsPinned, OtherLog } from "../../src/audit/fault.js";
import { doubtsAbout } from "../../src/audit/generations.js";
import { plural } from "../dom.js";
import { type Audited, isBeyondClaim } from "./audited.js";

export type Reason = [headline: string, advice: string];

const ASK_AGAIN = "Ask the keeper for a fresh copy. If that fails too, treat the log as changed.";
const ALTERED_RUN: Reason = ["A run's events were changed after they were signed.", ASK_AGAIN];
const TOO_NEW: Reason = [
  "A file needs a newer version of this page.",
  "That is no sign of tampering. Get the newest page from a source that you trust.",
];

/** The others are only for receipts, and never come of an audit. */
const REASONS: Partial<Record<AuditCode, Reason>> = {
  malformed: [
    "A file cannot be read, so the audit has no result.",
    "That is no sign of tampering: it may have been damaged on its way. Ask the keeper for a fresh copy.",
  ],
  unsupported_version: TOO_NEW,
  unknown_algorithm: TOO_NEW,
  event_count_mismatch: ["A run's file has more or fewer events than were signed.", ASK_AGAIN],
  leaf_hash_mismatch: ALTERED_RUN,
  chain_broken: ALTERED_RUN,
  chain_head_mismatch: ALTERED_RUN,
  root_mismatch: ALTERED_RUN,
  signature_invalid: ["Something in these files was not signed by the log's keys.", ASK_AGAIN],
  inclusion_invalid: ["A proof in these files does not hold.", ASK_AGAIN],
  capsule_conflict: [
    "The log is not whole: it tells two stories of one run.",
    "Both were signed with the log's keys. Keep these files, and ask the keeper to explain.",
  ],
  log_forked: [
    "The log is not whole: its entries are not those that were signed or anchored.",
    "Entries were removed, added or changed. Keep these files, and ask the keeper to explain.",
  ],
  head_conflict: [
    "This hub logged two histories of one of its members.",
    "Its other members can still be audited, each with its own log beside the hub's.",
  ],
  anchor_mismatch: [
    "The chain does not confirm this log.",
    "The log names an anchor that the chain does not hold. If that surprises you, try another endpoint.",
  ],
  unknown_key: [
    "The expected key has not signed this log.",
    "Check the key. It may be another log's, or newer than these files.",
  ],
  untrusted_registry: [
    "The log is anchored in a contract that this page does not know.",
    "Such a contract could hold any time. Add its address under More settings only if you have reason to trust it.",
  ],
  no_chain: [
    "No endpoint serves the chain that this log is anchored on.",
    "Name one for that chain, and press Check.",
  ],
  chain_unreachable: [
    "The chain could not be asked.",
    "That says nothing about the log. Check the endpoint's address, or try another one.",
  ],
  log_incomplete: [
    "These files do not show that the log is whole.",
    "They may leave out something that was anchored. Ask the keeper for a new pack of this period.",
  ],
  not_anchored: [
    "The chain does not yet vouch for all that this audit rests on.",
    "The keeper could still change that part. Ask for a new pack once it is anchored.",
  ],
  not_final: [
    "An anchor that this audit rests on is not final yet.",
    "The chain could still undo it. Check again later.",
  ],
};

function ofMissingRuns(audited: Audited): Reason {
  const lacking = plural(audited.report.missing_runs.length, "run has", "runs have");
  if (isBeyondClaim(audited)) {
    return [
      `${lacking} no file in this pack, which was made for another period.`,
      "Ask the keeper for a pack of the period that you are auditing.",
    ];
  }
  const check = audited.handover.mayBePartial
    ? "This browser hides files with unusual names in a dropped folder, so first try “Choose a folder”."
    : "Make sure that you chose the whole folder.";
  return [
    `The handover is not whole: ${lacking} no file that is up to date.`,
    `${check} Then ask the keeper for the runs that are listed below.`,
  ];
}

/** The cases in which one code has several causes, and the reader can mend this one. */
function ofSettings({ report, found, fault, settings, handover, isOffline }: Audited): Reason | undefined {
  const { code, verdict, anchors, generations } = report;
  if (fault instanceof OtherLog) {
    return [
      "This is another log than the one that you expect.",
      "Check the expected origin. If it is right, ask the keeper for that log.",
    ];
  }
  if (fault instanceof HubIsPinned) {
    return [
      "The log id that you entered is the hub's, and not this log's.",
      "Enter the id that was agreed for this member or tenant. If this is that id, ask the keeper for the log that it names.",
    ];
  }
  if (!found || verdict === "invalid" || found.files.some(({ outcome }) => outcome instanceof AuditFault))
    return undefined;
  if (settings.logIds && anchors.length === 0 && found.history.datings.length > 0) {
    return [
      "None of this log's anchors is under the expected log id.",
      "Check the log id. If it is right, this is another log, or another registration of it.",
    ];
  }
  if (isOffline && code === "no_chain") {
    return [
      "An audit cannot be finished offline.",
      "One block does not show all that the log has anchored. Choose to ask an endpoint, and press Check.",
    ];
  }
  if (code === "no_chain" && !settings.rpcUrls?.length) {
    return [
      "The files agree with each other, but the chain has not been asked yet.",
      "Only the chain shows that nothing was left out or rewritten. With an endpoint entered, press Check.",
    ];
  }
  if (code !== "log_incomplete") return undefined;
  if (handover.hubs.length === 0 && anchors.some(({ via }) => via)) {
    return [
      "This log is anchored through a hub, and the hub's log is missing.",
      "Ask the keeper for a pack, which includes it.",
    ];
  }
  if (!settings.logIds && doubtsAbout(generations).length > 0) {
    return [
      "The log was registered more than once, and these files may lack part of its history.",
      "Ask the keeper why. With an expected log id, the audit is of that registration alone.",
    ];
  }
  return undefined;
}

export function reasonOf(audited: Audited, code: AuditCode): Reason {
  if (code === "run_missing") return ofMissingRuns(audited);
  const [headline, advice] = ofSettings(audited) ?? REASONS[code] ?? ["The audit did not pass.", ASK_AGAIN];
  // The chain's head under another log's id contradicts any honest file.
  const mayBeAnothers = code === "log_forked" && audited.settings.logIds && !audited.found;
  return [
    headline,
    mayBeAnothers ? `First make sure that the expected log id is this log's. If so: ${advice}` : advice,
  ];
}
