/** What `audit` returns. Field names are those of `peaklog audit --json`. */
import type { Hex } from "../bytes.js";
import type { AnchorReport, NotChecked, Verdict } from "../report.js";
import { type AuditCode, type AuditFault, verdictFor } from "./fault.js";

export interface AuditGap {
  code: NotChecked["code"] | "unanchored_entries" | "other_generations" | "run_files" | "other_runs";
  text: string;
}

/** One registration of the log on a chain, or at a hub. */
export interface Generation {
  chain_id: number;
  /** The account that registered it. At a hub this is the hub's, as is `generation`. */
  creator: Hex;
  generation: number;
  log_id: Hex;
  /**
   * `audited` has a proven anchor in the file. The file starts with all that an `included` one anchored, and
   * lacks some of what a `lost` one did. `not_found` is not registered, although a later one is.
   */
  state: "audited" | "included" | "lost" | "not_found" | "unknown";
  /** The number of entries under its head, for another generation whose head is known. */
  size: number | null;
  /** The hub's origin, if this is a registration of a hub. */
  hub: Hex | null;
  /** The member's own generation at that hub. */
  member_generation: number | null;
}

export interface AuditReport {
  schema_version: 1;
  /** Null when a file cannot be read or an option is wrong; `code` is then `malformed`. */
  verdict: Verdict | null;
  /** Null when the verdict is `proven` or `intact`. */
  code: AuditCode | null;
  /** One sentence for people. Its wording may change. */
  message: string;
  /** The block time of the latest proven anchor, in Unix seconds. Null unless `proven`. */
  time: number | null;
  /** `time` plus the most by which that chain lets a block be backdated. Null if that is unknown. */
  no_later_than: number | null;
  /** The chain that `time` comes from. */
  chain_id: number | null;
  /** What the verdict does not cover. */
  not_checked: AuditGap[];
  /** The log's identity. Like `size` and `root`, it is null unless the log file is sound in itself. */
  origin: Hex | null;
  /** The number of entries in the log file, and the root over them. */
  size: number | null;
  root: Hex | null;
  /** In a run file that fails: the position of the first event that is wrong or missing. */
  first_bad_event: number | null;
  anchors: AnchorReport[];
  key_changes: number;
  /** For a hub: the number of logs whose heads it holds. */
  members: number;
  /** The number of runs in the period. The four lists name some of those. */
  runs: number;
  open_runs: string[];
  abandoned_runs: string[];
  /** Without a run file that is up to date, where run files were checked. */
  missing_runs: string[];
  /** With a claimed start or end that is unreadable, or that the proven anchors contradict. */
  misdated_runs: string[];
  generations: Generation[];
}

/** The fields in which a report gives its answer. */
export type Answer = Pick<
  AuditReport,
  "verdict" | "code" | "message" | "time" | "no_later_than" | "chain_id" | "first_bad_event"
>;

export const UNDATED = { time: null, no_later_than: null, chain_id: null, first_bad_event: null };

export function answerFor({ code, message, badEvent }: AuditFault): Answer {
  return { verdict: verdictFor(code), code, message, ...UNDATED, first_bad_event: badEvent };
}

/** The report of an audit that ended before the log file was found sound. */
export function reportOfFault(fault: AuditFault): AuditReport {
  return {
    schema_version: 1,
    ...answerFor(fault),
    not_checked: [],
    origin: null,
    size: null,
    root: null,
    anchors: [],
    key_changes: 0,
    members: 0,
    runs: 0,
    open_runs: [],
    abandoned_runs: [],
    missing_runs: [],
    misdated_runs: [],
    generations: [],
  };
}
