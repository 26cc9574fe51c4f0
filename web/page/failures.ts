/** Why a record is not proven, in plain words. Each cause has its own sentence, which names its file or field. */
import { CutShort, IsLogFile } from "../src/fault.js";
import type { Code } from "../src/index.js";
import type { Check } from "./check.js";
import { damageInWords, type Diagnosis } from "./damage.js";
import { type Child, foreign, plural } from "./dom.js";
import { damageLink } from "./events.js";
import { fieldName } from "./form.js";
import { UnfitFile, Unopened } from "./reading.js";
import type { Picked } from "./task.js";
import { timeFailure } from "./untimed.js";
import {
  allOf,
  finding,
  intact,
  invalid,
  nameOf,
  proven,
  someOf,
  unchecked,
  type Wording,
} from "./wording.js";

const MAX_DAMAGE = 5;
const FRESH_COPY = "Ask for a fresh copy. This is no sign of tampering, and nothing is known of the record.";

export const unopened = (file: File): Wording =>
  unchecked(
    [nameOf({ file }), " could not be opened."],
    ["It may have been moved, changed or deleted since you chose it. Choose it again."],
  );

export const isArchive = ({ file }: Picked): boolean => /\.(zip|7z|rar|tar|tgz|gz)$/i.test(file.name);
export const UNPACK = "If it is an archive of the files that you were sent, unpack it and choose the folder.";

export function withoutEvidence(files: Picked[]): Wording {
  const [first] = files;
  if (!first)
    return unchecked(["There is no file to check."], ["The folder holds only the system's own files."]);
  const names = someOf(files, (picked) => [nameOf(picked)], 3);
  return {
    ...unchecked(
      ["Now add the ", files.length > 1 ? "receipts" : "receipt", " for ", ...names, "."],
      [
        "A receipt comes from the record's keeper, and is named like ",
        foreign(`${first.file.name}.peak.json`),
        ".",
      ],
      [files.length === 1 && isArchive(first) && UNPACK],
    ),
    label: "No receipt",
  };
}

function unreadable(check: Check): Wording {
  const { fault, evidence, file } = check;
  if (fault instanceof Unopened) return unopened(fault.file);
  const name = nameOf(evidence);
  if (fault instanceof IsLogFile) {
    const how = "To audit it, choose it without any receipt, and under a name that ends in .peaklog.jsonl.";
    return unchecked([name, " is a whole log, not a receipt or a run file."], [how]);
  }
  let headline: Child[] = [name, " is damaged, or is no receipt or run file."];
  let advice = `A mail program or an editor may have changed it. ${FRESH_COPY}`;
  if (fault instanceof UnfitFile && file) {
    headline = [nameOf(file), " cannot be read as JSON data, which is what its receipt is for."];
    advice = "The file is damaged or too large, or it is not the one that was stamped. Ask for a fresh copy.";
  } else if (evidence.file.size === 0) {
    headline = [name, " is empty."];
    advice = FRESH_COPY;
  } else if (fault instanceof CutShort) {
    headline = [name, " is cut short."];
    advice = `It stops after ${plural(evidence.file.size, "byte")}, as when a download or a copy is interrupted. ${FRESH_COPY}`;
  }
  return { tone: "plain", label: "Unreadable", headline, paragraphs: [[advice], finding(check)] };
}

function wrongFile({ file, evidence, resaved }: Check): Wording {
  const name = file && nameOf(file);
  if (resaved) {
    return invalid(
      [name, " is not exactly the file that was stamped."],
      [`It differs only by ${allOf(resaved)}. Its words are the same.`],
      [
        "An editor or a mail program can do that. Ask for the original, such as in a zip file, and check that.",
      ],
    );
  }
  return invalid(
    [name, " is not the file that was stamped."],
    [
      "It was changed, or ",
      nameOf(evidence),
      " is for another file. Even saving a document again can change it.",
    ],
  );
}

function brokenRun(check: Check, { cause, damage, isComplete }: Diagnosis): Wording {
  const name = nameOf(check.evidence);
  if (cause === "summary") {
    return invalid(
      ["The signed part of ", name, " was changed."],
      ["Its signatures do not hold, so nothing can be said of the events."],
    );
  }
  if (cause === "keeper") {
    return invalid(
      ["The run in ", name, " was signed with events that do not follow on."],
      ["No event was changed afterwards: the keeper signed it like this."],
      finding(check),
    );
  }
  const [first] = damage;
  const lineCount = [...check.kinds.values()].reduce((sum, count) => sum + count, 0);
  const stopsEarly = damage.length === 1 && first?.kind === "missing" && first.position === lineCount;
  const more = damage.length - MAX_DAMAGE;
  return invalid(
    stopsEarly
      ? [name, " ends before the run does."]
      : ["The run in ", name, " was changed after it was signed."],
    ...damage.slice(0, MAX_DAMAGE).map((it) => [damageLink(it), damageInWords(it)[1]]),
    [more > 0 && `The run has ${plural(more, "more fault")} like these.`],
    [stopsEarly && "The end was removed, or the copy is incomplete. Ask for the whole file."],
    [
      isComplete
        ? "Every other event is as it was signed."
        : "The file cannot show whether other events were changed too.",
    ],
  );
}

/** Whether the check stopped because the receipt is not from the expected log. Its signatures were then not tried. */
export function isFromAnotherLog({ report, settings }: Check): boolean {
  return report.code === "signature_invalid" && !!settings.origin && settings.origin !== report.origin;
}

function anotherLog({ evidence }: Check): Wording {
  return {
    ...invalid(
      [nameOf(evidence), " is not from the log that you expect."],
      [
        `Its log's origin is not the one under ${fieldName("origin")}. Compare what you entered with your contract: `,
        "a log id or a key looks alike, but goes under More settings. ",
        "If the origin is right, this record does not come from that log.",
      ],
    ),
    label: "Another log",
  };
}

function failure(check: Check, code: Code): Wording {
  const { evidence, diagnosis } = check;
  const name = nameOf(evidence);
  if (diagnosis) return brokenRun(check, diagnosis);
  switch (code) {
    case "malformed":
      return unreadable(check);
    case "digest_mismatch":
      return wrongFile(check);
    case "stamp_not_bound":
      return invalid(
        ["The stamp in ", name, " was not made for its log."],
        ["The receipt was changed, or the stamp was taken from another keeper's log."],
      );
    case "chain_broken":
      return invalid(
        ["The event in ", name, " belongs to another run or log."],
        ["It is not part of the run whose signed summary the receipt holds."],
      );
    case "event_count_mismatch":
    case "leaf_hash_mismatch":
    case "chain_head_mismatch":
    case "root_mismatch":
    case "content_mismatch":
      return invalid(
        ["The event in ", name, " is not what the log signed."],
        ["The event, or the proof for it, was changed."],
      );
    case "signature_invalid":
      if (isFromAnotherLog(check)) return anotherLog(check);
      return invalid(
        ["The signatures in ", name, " do not hold."],
        ["A signature is wrong or missing, or what it signs was changed."],
        finding(check),
      );
    case "inclusion_invalid":
      return invalid(
        [name, " does not show this record in the log."],
        ["The record or its proof was changed."],
        finding(check),
      );
    case "unsupported_version":
    case "unknown_algorithm":
      return unchecked(
        [
          name,
          code === "unknown_algorithm"
            ? " uses an algorithm that this page does not know."
            : " needs a newer version of this page.",
        ],
        ["Nothing is known about it either way. Try the newest copy of the page."],
        finding(check),
      );
    case "unknown_key":
      return unchecked(
        ["The key that you expect is not in ", name, "."],
        [
          `The receipt is older than the key under ${fieldName("key")}, or comes from another log. `,
          "Give the log's origin instead, which never changes, or the key that it had then.",
        ],
      );
    default:
      return timeFailure(check, code);
  }
}

/** The verdict on one record. */
export function wordingOf(check: Check): Wording {
  const { code, time, chain_id } = check.report;
  if (code !== null) return failure(check, code);
  return time !== null && chain_id !== null ? proven(check, time, chain_id) : intact(check);
}
