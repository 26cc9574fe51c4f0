/** The runs in a log, and the rule that each one's capsules form one chain. */
import type { Hex } from "../bytes.js";
import { quote } from "../fault.js";
import { Field } from "../shape.js";
import type { Capsule } from "../statement.js";
import { type Head, isConsistent } from "./consistency.js";
import { AuditFault } from "./fault.js";
import { countWhile } from "./lists.js";
import { readTimestamp } from "./timestamp.js";

/** A capsule's position in the log, and the time that it claims in Unix seconds, if that can be read. */
export interface Claim {
  index: number;
  time: number | null;
}

/** What an audit remembers of a run. */
export interface LoggedRun {
  id: string;
  first: Claim;
  last: Claim;
  /** The earliest and the latest time that any of its capsules claims. */
  start: number | null;
  end: number | null;
  /** The rest is as its last capsule has it. */
  capsuleHash: Hex;
  events: Head;
  hash: Capsule["hash"];
  state: Capsule["state"];
}

function either(a: number | null, b: number | null, pick: (a: number, b: number) => number): number | null {
  return a === null || b === null ? (a ?? b) : pick(a, b);
}

/** Why `capsule` cannot follow what is logged of its run, if that is so. */
function conflictOf(capsule: Capsule, payload: Field, before: LoggedRun | undefined): string | undefined {
  const previous = payload.optional("previous")?.hash();
  const consistency = payload.optional("consistency")?.hashes();
  if (!before) {
    if (previous ?? consistency) return "follows one that is not logged";
    return capsule.state === "open" && capsule.count > 0 ? undefined : "is its first, but does not open it";
  }
  if (before.state !== "open") return "comes after the run had ended";
  if (previous !== before.capsuleHash) return "does not follow the run's last capsule";
  if (capsule.hash.leaf !== before.hash.leaf || capsule.hash.node !== before.hash.node) {
    return "changes the run's hash functions";
  }
  const events = { size: capsule.count, root: capsule.root };
  const isExtension = consistency && isConsistent(capsule.hash.node, before.events, events, consistency);
  return isExtension ? undefined : "does not extend the events of the one before";
}

export class Runs {
  /** In the order in which they were opened. */
  readonly byId = new Map<string, LoggedRun>();
  /** The capsules that claim a later time than all before them. */
  private readonly records: { index: number; time: number }[] = [];

  /** Takes the capsule at entry `index`, or throws its conflict. */
  add(capsule: Capsule, index: number): void {
    const payload = new Field(capsule.content, "$");
    const before = this.byId.get(capsule.run);
    const conflict = conflictOf(capsule, payload, before);
    if (conflict) {
      throw new AuditFault("capsule_conflict", `the capsule of run ${quote(capsule.run)} ${conflict}`);
    }

    const time = readTimestamp(payload.get("time").string())?.seconds ?? null;
    if (time !== null && time > (this.records.at(-1)?.time ?? -Infinity)) this.records.push({ index, time });
    const last = { index, time };
    this.byId.set(capsule.run, {
      id: capsule.run,
      first: before?.first ?? last,
      last,
      start: either(before?.start ?? null, time, Math.min),
      end: either(before?.end ?? null, time, Math.max),
      capsuleHash: capsule.envelope.hash,
      events: { size: capsule.count, root: capsule.root },
      hash: capsule.hash,
      state: capsule.state,
    });
  }

  /** The position of the first capsule that claims `time` or a later one. */
  firstClaimFrom(time: number): number | undefined {
    return this.records[countWhile(this.records, (record) => record.time < time)]?.index;
  }
}
