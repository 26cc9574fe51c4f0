/** Events against their capsule: all of them from a run file, or one from its receipt. */
import type { Hex } from "./bytes.js";
import type { Document } from "./documents.js";
import { eventLeaf, readEvent, readSalts, type RunEvent, type Salts } from "./event.js";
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

/** One line of a run file, after the first. */
export function readRunLine({ value, line }: Document): { event: RunEvent; leaf: Hex; salts: Salts } {
  const field = new Field(value, `line ${line}: $`);
  return {
    event: readEvent(field.get("event")),
    leaf: field.get("leaf").hash(),
    salts: readSalts(field.optional("salts")),
  };
}

/** The events whose leaf is not the one named after them: by the next event's `prev`, or by the capsule's `head`. */
interface Breaks {
  first: number;
  last: number;
  /** The tree of the leaves as they are named, not as they are. */
  named: Peaks;
}

/** The tree of a run's leaves, and where their chain breaks. */
class Leaves {
  readonly tree: Peaks;
  breaks: Breaks | undefined;
  private count = 0;

  constructor(private readonly capsule: Capsule) {
    this.tree = new Peaks(capsule.hash.node);
  }

  /** Adds an event's `leaf`. What follows that event says that its leaf is `named`. */
  push(leaf: Hex, named: Hex): void {
    const at = this.count++;
    if (leaf !== named) (this.breaks ??= { first: at, last: at, named: this.tree.copy() }).last = at;
    this.breaks?.named.push(named);
    this.tree.push(leaf);
  }

  /**
   * An event that was edited and hashed again shows only in the next one's `prev`. For such a broken link, into
   * the event at `position`, this gives an event that is certain to have changed.
   */
  changedEvent(position: number): number | undefined {
    const { breaks, capsule } = this;
    if (breaks?.first !== position - 1 || this.tree.root() === capsule.root) return undefined;
    // If every `prev` is as it was signed, each break follows a changed event. If not, the capsule's head
    // still vouches for all that comes after the last break.
    return breaks.named.root() === capsule.root ? breaks.first : breaks.last;
  }
}

/** Reads to the end before judging, because each check covers the whole file before the next one counts. */
export async function checkRun(
  capsule: Capsule,
  lines: AsyncIterable<Document>,
  onEvent?: (seen: SeenEvent) => void,
): Promise<void> {
  const leaves = new Leaves(capsule);
  let expected: { seq: number; prev: Hex } = { seq: 0, prev: capsule.origin };
  let count = 0;
  let altered: number | undefined;
  let unlinked: number | undefined;
  /** The first event that is wrong in itself, whatever its neighbours hold. */
  let wrong: number | undefined;

  for await (const line of lines) {
    const { event, leaf } = readRunLine(line);
    const position = count++;
    const hashes = eventLeaf(capsule.hash.leaf, event) === leaf;
    const follows = event.run === capsule.run && event.seq === expected.seq && event.prev === expected.prev;
    if (!hashes) altered ??= position;
    if (!follows) unlinked ??= position;
    if (!hashes || event.run !== capsule.run || event.seq !== position) wrong ??= position;
    if (position > 0) leaves.push(expected.prev, event.prev);
    expected = { seq: event.seq + 1, prev: leaf };
    onEvent?.({ position, event, broken: hashes ? (follows ? null : "chain_broken") : "leaf_hash_mismatch" });
  }

  if (count !== capsule.count || count === 0) {
    const message = `the file has ${count} events, and the run's signed summary says ${capsule.count}`;
    const first = Math.min(wrong ?? count, capsule.count);
    throw new Fault("event_count_mismatch", count === 0 ? "the file has no events" : message, first);
  }
  leaves.push(expected.prev, capsule.head);
  if (altered !== undefined) {
    throw new Fault("leaf_hash_mismatch", `event ${altered} does not match its hash`, altered);
  }
  if (unlinked !== undefined) {
    const changed = unlinked === wrong ? undefined : leaves.changedEvent(unlinked);
    throw changed === undefined
      ? new Fault("chain_broken", `event ${unlinked} does not follow on from what is before it`, unlinked)
      : new Fault("chain_broken", `event ${changed} is not the one that was signed`, changed);
  }
  if (expected.prev !== capsule.head) {
    throw new Fault(
      "chain_head_mismatch",
      "the last event is not the one that the run's signed summary names",
    );
  }
  if (leaves.tree.root() !== capsule.root) {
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
