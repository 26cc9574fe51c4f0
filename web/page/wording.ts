/** The verdict in plain words. */
import { chainOf } from "../src/chain/chains.js";
import type { Code } from "../src/index.js";
import type { AnchorReport } from "../src/report.js";
import type { Check } from "./check.js";
import { type Child, el, foreign, plural, type Tone } from "./dom.js";

export interface Wording {
  tone: Tone;
  label: string;
  headline: Child[];
  paragraphs: Child[][];
}

const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeStyle: "medium", timeZone: "UTC" });

/** A line may break between the day and the hour only. */
export function longTime(seconds: number): HTMLElement {
  const halves = `${DATE.format(seconds * 1000)} UTC`.split(" at ");
  return el("time", {}, halves.map((half) => half.replaceAll(" ", "\u00a0")).join(" at "));
}

const ALTERED_RUN = "The run was changed after it was signed.";
const ASK_AGAIN = "Ask the keeper for the upgraded receipt, or check again later.";

const REASONS: Record<Code, [headline: string, advice: string]> = {
  digest_mismatch: [
    "This is not the file that was stamped.",
    "It was changed, or the receipt is for another file. Even saving a document again can change it.",
  ],
  stamp_not_bound: [
    "This stamp was not made for this log.",
    "The receipt was changed, or the stamp was taken from another keeper's log.",
  ],
  event_count_mismatch: [ALTERED_RUN, "Events were removed or added, or the file is cut short."],
  leaf_hash_mismatch: [ALTERED_RUN, "At least one event is no longer what was recorded."],
  chain_broken: ["The events do not follow on.", "An event is out of order, or comes from another run."],
  chain_head_mismatch: [ALTERED_RUN, "It does not end with the event that was signed as its last."],
  root_mismatch: [
    "This is not what the log signed.",
    "At least one event, or the proof for it, was changed.",
  ],
  content_mismatch: [
    "This content is not what the event recorded.",
    "Text must match to the last character, including any line break at its end.",
  ],
  signature_invalid: [
    "The signatures are not the right ones.",
    "A signature is wrong or missing, or the record comes from another log.",
  ],
  inclusion_invalid: [
    "The receipt does not show this record in the log.",
    "The record or its proof was changed.",
  ],
  anchor_mismatch: [
    "The chain does not confirm this receipt.",
    "The receipt names an anchor that the chain does not hold. If that surprises you, try another endpoint.",
  ],
  run_open: [
    "This run had not ended when the file was made.",
    "More events may follow, so the file cannot show the whole run. Ask the keeper for the finished one.",
  ],
  not_anchored: ["The record is in a log, but has no proven time yet.", ASK_AGAIN],
  not_final: [
    "The anchor is not final yet.",
    "Nothing is wrong so far. Check again later: it often takes under an hour.",
  ],
  unsupported_version: [
    "This file needs a newer version of this page.",
    "Nothing is known about it either way.",
  ],
  unknown_algorithm: [
    "This file uses an algorithm that the page does not know.",
    "Nothing is known about it either way.",
  ],
  unknown_key: [
    "The expected key is not in this receipt.",
    "The receipt is older than that key, or comes from another log. Give the log's origin instead, which never changes, or the key that it had then.",
  ],
  untrusted_registry: [
    "The anchor is in a contract that this page does not trust.",
    "Such a contract could report any time. Add its address under More settings only if you know how it was deployed.",
  ],
  no_chain: [
    "The time has not been checked yet.",
    "The receipt agrees with itself, but anyone can make one that does. Give a blockchain endpoint for its chain, or the block that its evidence is for, and check again.",
  ],
  chain_unreachable: [
    "The chain could not be asked.",
    "This says nothing against the record. Look over the endpoint's address, or try another: not all of them accept requests from a browser.",
  ],
  malformed: [
    "The check could not be made.",
    "A file or a setting is unreadable. That is no sign of tampering.",
  ],
};

function recordName({ report: { subject }, file }: Check): Child[] {
  switch (subject?.type) {
    case "stamp":
      if (!file) return ["A file with the receipt's fingerprint"];
      return [subject.kind === "json" && "The data in ", foreign(file.name, 120)];
    case "run":
      return ["Run ", foreign(subject.run, 128), `, with its ${plural(subject.count, "event")},`];
    case "capsule":
      return ["The signed summary of run ", foreign(subject.run, 128)];
    case "event":
      return [`Event ${subject.event.seq} of run `, foreign(subject.event.run, 128)];
    default:
      return ["This statement of the log's keys"];
  }
}

const BOUND =
  "The stamp is bound to this log: whoever made it knew the file's fingerprint and named this log.";
const NOT_BOUND =
  "The stamp is not bound to this log, so the time says nothing of who had the file: it may have been made for another.";

/** The anchor that gives a proven report its time. */
export function datingAnchor({ report: { anchors, time, chain_id } }: Check): AnchorReport | undefined {
  return anchors.find((it) => it.verdict === "proven" && it.time === time && it.chain_id === chain_id);
}

function proven(check: Check, time: number, chainId: number): Wording {
  const { no_later_than, not_checked, subject } = check.report;
  const lacks = (code: string): boolean => not_checked.some((item) => item.code === code);
  const { name, test } = chainOf(chainId);
  const caveats = [
    test && [
      "on a test chain only",
      "Anyone can make a test chain say anything, so this proves nothing to others.",
    ],
    !test && lacks("finality") && ["but not final", "The chain could still undo this anchor."],
    lacks("clock") && [
      "by a clock with unknown rules",
      "This page cannot tell how far that chain's clock can be trusted.",
    ],
    lacks("file") && [
      "for the fingerprint alone",
      "Add the file itself, to see whether it is the one that was stamped.",
    ],
  ].filter((caveat) => caveat !== false);
  const how = datingAnchor(check)?.via ? ", through a hub that anchors many logs at once" : "";
  const bound =
    no_later_than === null
      ? []
      : [
          " Allowing for how far a chain's clock can lag, the latest possible time is ",
          longTime(no_later_than),
          ".",
        ];
  return {
    tone: caveats.length > 0 ? "wait" : "good",
    label: `Proven ${caveats.map(([short]) => short).join(", ")}`.trim(),
    headline: [...recordName(check), " existed by ", longTime(time), "."],
    paragraphs: [
      [`That is the time on ${name} at which the log holding it was anchored${how}.`, ...bound],
      [subject?.type === "stamp" && (check.report.bound ? BOUND : NOT_BOUND)],
      ...caveats.map(([, long]) => [long]),
      [subject?.type === "run" && subject.state === "abandoned" && "The run was abandoned, not finished."],
    ],
  };
}

const LABELS = {
  invalid: { tone: "bad", label: "Invalid" },
  pending: { tone: "wait", label: "Pending" },
  unchecked: { tone: "plain", label: "Not checked" },
} as const;

export function wordingOf(check: Check): Wording {
  const { verdict, code, time, chain_id, message } = check.report;
  if (verdict === "proven" && time !== null && chain_id !== null) return proven(check, time, chain_id);
  if (code === null) {
    return {
      tone: "wait",
      label: "Intact, time not checked",
      headline: [...recordName(check), " is as the expected log signed it."],
      paragraphs: [
        ["No chain was asked, so this does not show when, nor that the keeper never signed another version."],
      ],
    };
  }
  const [headline, advice] = REASONS[code];
  return {
    ...(verdict === "invalid" || verdict === "pending" || verdict === "unchecked"
      ? LABELS[verdict]
      : { tone: "plain", label: "Unreadable" }),
    headline: [headline],
    paragraphs: [[advice], [el("span", { class: "help" }, `Finding: ${message}.`)]],
  };
}
