/** What `verify` returns. Field names are those of `peaklog verify --json`. */
import type { Hex } from "./bytes.js";
import type { RunEvent } from "./event.js";
import type { Code } from "./fault.js";
import type { StampKind } from "./receipt.js";
import type { Capsule } from "./statement.js";

export type Verdict = "proven" | "intact" | "invalid" | "pending" | "unchecked";

export interface NotChecked {
  code:
    | "file"
    | "content"
    | "binding"
    | "keeper"
    | "only_history"
    | "key_revocation"
    | "completeness"
    | "time"
    | "finality"
    | "test_chain"
    | "clock"
    | "other_anchors"
    | "block_hash";
  text: string;
}

export type AnchorCode = Extract<
  Code,
  "anchor_mismatch" | "not_final" | "untrusted_registry" | "no_chain" | "chain_unreachable"
>;

/** The hub's part of an anchor that leads through a hub. */
export interface ViaReport {
  /** The hub's origin. */
  hub: Hex;
  /** The hub's log id, size and root, as the registry holds them. */
  log_id: Hex;
  size: number;
  root: Hex;
  /** The position of the member's head in the hub. */
  index: number;
}

export interface AnchorReport {
  chain_id: number;
  registry: Hex;
  /** Through a hub this is the member's, as are `size` and `root`. */
  log_id: Hex;
  size: number;
  root: Hex;
  /** Unix seconds. Only a claim, unless `verdict` is `proven`. */
  time: number;
  /** As in the report, if `verdict` is `proven`. */
  no_later_than: number | null;
  /** Null for an anchor of the log itself. */
  via: ViaReport | null;
  /** The verdict on this anchor alone. */
  verdict: Verdict;
  /** Null when it is `proven`. */
  code: AnchorCode | null;
  message: string;
}

/** What the evidence is about. `capsule` is a run's signed summary alone, and `run` a whole run file. */
export type SubjectReport =
  | { type: "stamp"; kind: StampKind; digest: Hex }
  | { type: "statement"; hash: Hex }
  | { type: "capsule" | "run"; run: string; state: Capsule["state"]; count: number }
  | { type: "event"; event: RunEvent };

export interface Report {
  schema_version: 1;
  /** Null when the input cannot be read or an option is wrong; `code` is then `malformed`. */
  verdict: Verdict | null;
  /** Null when the verdict is `proven` or `intact`. */
  code: Code | null;
  /** One sentence for people. Its wording may change. */
  message: string;
  /** The block time of the earliest proven anchor, in Unix seconds. Null unless `proven`. */
  time: number | null;
  /** `time` plus the most by which that chain lets a block be backdated. Null if that is unknown. */
  no_later_than: number | null;
  /** The chain that `time` comes from. */
  chain_id: number | null;
  /** The fields of an event that the content handed in is, such as `input` or `private.user`. */
  matched_content: string[];
  /** What the verdict does not cover. */
  not_checked: NotChecked[];
  /** The log's identity. Like `index` and `subject`, it is null until the receipt has been read. */
  origin: Hex | null;
  index: number | null;
  /** Only a claim, unless the verdict is `proven` or `intact`. */
  subject: SubjectReport | null;
  /** For a stamp whose receipt is sound: whether the stamp is bound to its log. */
  bound: boolean | null;
  /** The position of the first event that is wrong or missing, when one can be named. */
  first_bad_event: number | null;
  /** Those that count under the expected log ids. Empty if no chain was to be asked, or a check failed before. */
  anchors: AnchorReport[];
}
