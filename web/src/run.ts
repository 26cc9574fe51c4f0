/** Events against their capsule: all of them from a run file, or one from its receipt. */
import type { Hex } from "./bytes.js";
import type { Document } from "./documents.js";
import { eventLeaf, readEvent, readSalts, type RunEvent } from "./event.js";
import { Fault } from "./fault.js";
import type { EventSubject } from "./receipt.js";
import { Field } from "./shape.js";
import type { Capsule } from "./statement.js";
import { Peaks, rootFromPath } from "./tree.js";

/** An event as it is met in a run file. Nothing vouches for it until the verdict is in. */
export interface SeenEvent {
  /** Its place among the file's events, from 0. */
  position: number;
  event: RunEvent;
  /** What is wrong with this event itself, or with its link to the one before. */
  broken: "leaf_hash_mismatch" | "chain_broken" | null;
}

/** Reads to the end before judging, because each check covers the whole file before the next one counts. */
export async function checkRun(
  capsule: Capsule,
  lines: AsyncIterable<Document>,
  onEvent?: (seen: SeenEvent) => void,
): Promise<void> {
  const peaks = new Peaks(capsule.hash.node);
  let expected: { seq: number; prev: Hex } = { seq: 0, prev: capsule.origin };
  let count = 0;
  let altered: number | undefined;
  let unlinked: number | undefined;

  for await (const { value, line } of lines) {
    const field = new Field(value, `line ${line}: $`);
    const event = readEvent(field.get("event"));
    const leaf = field.get("leaf").hash();
    readSalts(field.optional("salts"));

    const position = count++;
    const hashes = eventLeaf(capsule.hash.leaf, event) === leaf;
    const follows = event.run === capsule.run && event.seq === expected.seq && event.prev === expected.prev;
    if (!hashes) altered ??= position;
    if (!follows) unlinked ??= position;
    expected = { seq: event.seq + 1, prev: leaf };
    peaks.push(leaf);
    onEvent?.({ position, event, broken: hashes ? (follows ? null : "chain_broken") : "leaf_hash_mismatch" });
  }

  if (count !== capsule.count || count === 0) {
    const message = `the file has ${count} events, and the run's signed summary says ${capsule.count}`;
    const first = Math.min(altered ?? count, unlinked ?? count, capsule.count);
    throw new Fault("event_count_mismatch", count === 0 ? "the file has no events" : message, first);
  }
  if (altered !== undefined) {
    throw new Fault("leaf_hash_mismatch", `event ${altered} does not match its hash`, altered);
  }
  if (unlinked !== undefined) {
    throw new Fault("chain_broken", `event ${unlinked} does not follow on from what is before it`, unlinked);
  }
  if (expected.prev !== capsule.head) {
    throw new Fault(
      "chain_head_mismatch",
      "the last event is not the one that the run's signed summary names",
    );
  }
  if (peaks.root() !== capsule.root) {
    throw new Fault("root_mismatch", "the events do not give the root in the run's signed summary");
  }
}

export function checkEvent({ capsule, event, path }: EventSubject): void {
  if (event.run !== capsule.run || (event.seq === 0 && event.prev !== capsule.origin)) {
    throw new Fault("chain_broken", "the event belongs to another run or log", event.seq);
  }
  const leaf = eventLeaf(capsule.hash.leaf, event);
  if (
    rootFromPath(capsule.hash.node, leaf, { index: event.seq, size: capsule.count, path }) !== capsule.root
  ) {
    throw new Fault(
      "root_mismatch",
      "the event does not lead to the root in the run's signed summary",
      event.seq,
    );
  }
}
