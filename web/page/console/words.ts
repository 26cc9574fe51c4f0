/** The console's words for flags, kinds, states and times. */
import { chainOf, formatTime } from "../../src/chain/chains.js";
import { type Child, el, foreign, type Tone } from "../dom.js";
import type { AnchorTime, Flag } from "./replies.js";

interface FlagWords {
  /** On an event. */
  badge: string;
  /** After a count. */
  one: string;
  many: string;
  meaning: string;
  tone: Tone;
}

export const FLAGS: Record<Flag, FlagWords> = {
  denial: {
    badge: "Denied",
    one: "denial",
    many: "denials",
    meaning: "A rule or a person said no.",
    tone: "bad",
  },
  despite_denial: {
    badge: "Despite a denial",
    one: "outcome despite a denial",
    many: "outcomes despite a denial",
    meaning: "Denied, and not reported as stopped.",
    tone: "bad",
  },
  failure: {
    badge: "Failed",
    one: "failure",
    many: "failures",
    meaning: "A step ended in an error.",
    tone: "bad",
  },
  no_outcome: {
    badge: "No outcome",
    one: "intent with no outcome",
    many: "intents with no outcome",
    meaning: "It may or may not have happened.",
    tone: "wait",
  },
  taint: {
    badge: "Tainted",
    one: "tainted step",
    many: "tainted steps",
    meaning: "It took in outside or sensitive data.",
    tone: "wait",
  },
  approval: {
    badge: "Approved",
    one: "approval",
    many: "approvals",
    meaning: "A person is reported to have agreed.",
    tone: "good",
  },
};

const KINDS = new Map(
  Object.entries({
    run_open: "Run opened",
    read_manifest: "List of reads",
    llm_call: "Model call",
    llm_messages: "Model's messages",
    tool_call: "Tool call",
    retrieval: "Retrieval",
    agent_call: "Agent call",
    subagent_spawn: "Sub-agent started",
    human_approval: "Person's decision",
    guardrail_decision: "Guardrail's decision",
    intent: "Intent",
    outcome: "Outcome",
    lease_issued: "Lease issued",
    lease_revoked: "Lease revoked",
    gate_request: "Permission asked",
    gate_decision: "Gate's decision",
    policy_denial: "Denial by policy",
    commit: "Commit",
    rewrite: "Commit rewritten",
    prompt: "Prompt",
    reply: "Reply",
    session_start: "Session started",
  }),
);

export const kindName = (kind: string): string => KINDS.get(kind) ?? kind;

/** A kind with no words of its own is set as code, so that it cannot pass for one that has them. */
export const kindWords = (kind: string): Child => KINDS.get(kind) ?? el("code", {}, foreign(kind, 80));

export const STATES = new Map([
  ["open", "Still open"],
  ["sealed", "Sealed"],
  ["abandoned", "Abandoned"],
]);

export const stateWords = (state: string): Child => STATES.get(state) ?? foreign(state, 40);

export const number = (count: number): string => count.toLocaleString("en");

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Unix seconds as `2026-03-02 09:14:23 UTC`. */
export const clockTime = (seconds: number): string => formatTime(Math.floor(seconds));

/** A time that a recorder states, in RFC 3339. */
export function claimedTime(text: string): HTMLElement {
  const parsed = Date.parse(text);
  return Number.isNaN(parsed) ? foreign(text, 40) : el("time", {}, clockTime(parsed / 1000));
}

export function chainName(id: number): string {
  const { name, test } = chainOf(id);
  return test ? `${name} (a test chain)` : name;
}

export function anchorWords(anchors: AnchorTime[]): string {
  const each = anchors.map(({ chain_id, time }) => `${clockTime(time)} on ${chainName(chain_id)}`);
  return each.join(", and ");
}
