/** What the console reads of a node's replies. `/openapi.json` has them in full. */
import type { Read, RunEvent } from "../../src/index.js";

/** A read, with the token that reported it if that was recorded. */
export type SentRead = Read & { source?: string };

export interface RunSummary {
  run: string;
  state: string;
  reason: string | null;
  count: number;
  opened: string;
  updated: string;
  principal: string | null;
  on_behalf_of: string | null;
  parent_run: string | null;
  continues: string | null;
}

export interface RunDetail extends RunSummary {
  opened_by: string;
  ended_by: string | null;
  claimed_links: string[];
}

export interface FoundRuns {
  runs: RunSummary[];
  total: number;
  stopped_at: string | null;
  exact: RunSummary | null;
}

export type Flag = "denial" | "despite_denial" | "failure" | "no_outcome" | "taint" | "approval";

export interface Flagged {
  flag: Flag;
  count: number;
  first: { seq: number; kind: string; tool: string | null }[];
}

export interface NameCount {
  name: string;
  count: number;
}

export type LinkedRun = RunSummary & { claimed_by: string | null };

export interface Overview {
  count: number;
  flags: Flagged[];
  kinds: NameCount[];
  tools: NameCount[];
  agents: (NameCount & { agent_type: string | null; flags: Flag[] })[];
  agent_count: number;
  spawned: { count: number; runs: LinkedRun[] };
  continued_by: { count: number; runs: LinkedRun[] };
}

export interface TimelineEvent {
  event: RunEvent;
  flags: Flag[];
  tool: string | null;
  agent: string | null;
  intent: number | null;
  outcome: number | null;
  denied_by: number | null;
}

export interface Timeline {
  total: number;
  skipped: number;
  previous: number | null;
  next: number | null;
  last: number | null;
  events: TimelineEvent[];
}

export interface AnchorTime {
  chain_id: number;
  time: number;
}

export interface FoundStamp {
  index: number;
  kind: string;
  digest: string;
  stamped: string | null;
  anchors: AnchorTime[];
}

export interface FoundStamps {
  stamps: FoundStamp[];
  total: number;
  stopped_at: number | null;
}

export interface RelatedRun {
  run: string;
  relation: "earlier" | "later" | "parent" | "subagent";
  of_run: string;
  claimed_by: string | null;
  lends_approvals: boolean;
  reads: [number, number];
}

export interface CommitRecord extends Pick<
  RunSummary,
  "principal" | "on_behalf_of" | "parent_run" | "continues"
> {
  commit: string;
  run: string;
  seq: number;
  recorded: string;
  source: string;
  claimed_by: string | null;
  ended: string | null;
  ended_by: string | null;
  purpose: string | null;
  lease: { id: string; revoked: RunEvent | null; revoked_before_commit: boolean } | null;
  decisions: RunEvent[];
  approvals: RunEvent[];
  approvers: { source: string; kind: "own_token" | "self_reported" | "other_sender" }[];
  related: RelatedRun[];
  taint: RunEvent[];
  manifest: { coverage: string[]; reads: SentRead[] };
  writes: Read[];
  anchors: AnchorTime[];
  not_checked: { code: string; text: string }[];
}

export interface Explanation {
  commit: string;
  rewrites: { old: string[]; new: string; run: string; seq: number; source: string; is_claim: boolean }[];
  records: CommitRecord[];
}

export interface InfluencedRun {
  run: string;
  through: "read" | "continuation" | "write" | "spawn" | "subagent";
  from_run: string | null;
  read: SentRead | null;
  claimed_by: string | null;
  from_seq: number;
  earlier_from_run: string | null;
}

export interface Influence {
  runs: InfluencedRun[];
  writes: { path: string; run: string; seq: number }[];
  beyond: { runs: string[]; commits: string[] };
  not_checked: { code: string; text: string }[];
  commits: {
    commit: string;
    rewrites: { commit: string; claimed_by: string | null }[];
    run: string;
    seq: number;
    recorded: string;
  }[];
}

export interface Alarm {
  code: string;
  message: string;
  hint: string;
}

export interface ChainStatus {
  name: string;
  chain_id: number;
  registry: string;
  log_id: string;
  anchored_size: number;
  anchored_at: number | null;
  final_size: number;
  waiting_entries: number;
  waiting_events: number;
  lag_seconds: number;
  checked_at: number | null;
  pending: unknown[];
  anchors_left: number | null;
  alarms: Alarm[];
  warnings: Alarm[];
}

/** A hub that the log is a member of. */
export interface HubStatus {
  name: string;
  origin: string;
  sent_size: number;
  final_size: number;
  waiting_entries: number;
  waiting_events: number;
  lag_seconds: number;
  checked_at: number | null;
  logs: { chain_id: number; log_id: string; anchored_at: number; unconfirmed: number }[];
  alarms: Alarm[];
  warnings: Alarm[];
}

export interface Status {
  origin: string;
  size: number;
  alarms: Alarm[];
  warnings: Alarm[];
  chains: ChainStatus[];
  hubs: HubStatus[];
  /** Only if the log is a hub itself. */
  as_hub?: { members: number; tenants: number };
}
