/**
 * Says what happened to a run file that failed, event by event.
 *
 * Each event names the fingerprint of the one before it, and the signed summary names the last. So an event that
 * was edited and hashed again shows only in its successor, and a deletion only in the event after the gap. This
 * reads the chain backwards from the summary, and marks an event only when that event itself is wrong.
 */
import type { Hex } from "../src/bytes.js";
import { eventLeaf } from "../src/event.js";
import { Fault } from "../src/fault.js";
import { checkSignatures } from "../src/keys.js";
import type { Receipt } from "../src/receipt.js";
import type { Capsule } from "../src/statement.js";
import { Peaks } from "../src/tree.js";
import type { RunLine } from "./reading.js";

export interface Damage {
  /** `missing`, `link` and `repeated` lie before the event at `position`. The others are of that event itself. */
  kind: "changed" | "added" | "copy" | "repeated" | "moved" | "foreign" | "missing" | "link";
  position: number;
  /** The event's own number. For `missing` and `link`, the first of the events concerned. */
  seq: number;
  lastSeq: number;
}

export interface Diagnosis {
  /** Whether the events were changed, or the signed part before them, or the keeper signed the run broken. */
  cause: "events" | "summary" | "keeper";
  /** In the file's order. */
  damage: Damage[];
  /** Whether every event that is not marked is known to be as it was signed. */
  isComplete: boolean;
}

interface Line {
  position: number;
  seq: number;
  prev: Hex;
  /** What the event hashes to, and whether its line says the same. */
  hash: Hex;
  hashesToLeaf: boolean;
  isOfRun: boolean;
}

/** The line that stands for one event of the run. */
interface Place {
  line: Line;
  /** The other lines with that number. */
  rivals: Line[];
  /** The fingerprint that the next event, or the summary, names for it. Unknown before a gap. */
  named: Hex | undefined;
  /** Whether an unbroken chain leads from the summary to that name. */
  isNameSigned: boolean;
}

const mark = (kind: Damage["kind"], { position, seq }: Line): Damage => ({
  kind,
  position,
  seq,
  lastSeq: seq,
});

function isSignedRoot(leaves: Hex[], capsule: Capsule): boolean {
  if (leaves.length !== capsule.count) return false;
  const tree = new Peaks(capsule.hash.node);
  for (const leaf of leaves) tree.push(leaf);
  return tree.root() === capsule.root;
}

/** Chooses one line for each number, in the order of the numbers. Lines that can have no place go into `damage`. */
function placeLines(lines: Line[], capsule: Capsule, damage: Damage[]): Place[] {
  const bySeq = new Map<number, Line[]>();
  for (const line of lines) {
    if (!line.isOfRun) damage.push(mark("foreign", line));
    else if (line.seq >= capsule.count) damage.push(mark("added", line));
    else if (bySeq.has(line.seq)) bySeq.get(line.seq)?.push(line);
    else bySeq.set(line.seq, [line]);
  }

  const places: Place[] = [];
  let next = { seq: capsule.count, prev: capsule.head, isSigned: true };
  for (const [seq, rivals] of [...bySeq].sort(([a], [b]) => b - a)) {
    const named = seq + 1 === next.seq ? next.prev : undefined;
    const fit = ({ hash, hashesToLeaf, position }: Line): number =>
      4 * Number(hash === named) +
      2 * Number(hashesToLeaf) +
      Number((lines[position - 1]?.seq ?? -1) === seq - 1);
    const line = rivals.reduce((best, rival) => (fit(rival) > fit(best) ? rival : best));
    places.push({
      line,
      rivals: rivals.filter((other) => other !== line),
      named,
      isNameSigned: named !== undefined && next.isSigned,
    });
    next = { seq, prev: line.prev, isSigned: next.isSigned && line.hash === named };
  }
  return places.reverse();
}

/** The run's leaves as the events after them name them. That fills a gap of one event, but no longer one. */
function namedLeaves(places: Place[], capsule: Capsule): Hex[] {
  const leaves: Hex[] = [];
  for (const { line, named } of places) {
    if (leaves.length === line.seq - 1) leaves.push(line.prev);
    leaves.push(named ?? line.hash);
  }
  return leaves.length === capsule.count - 1 ? [...leaves, capsule.head] : leaves;
}

/** The most lines that stand in the order of their numbers. The rest are the fewest that can have been moved. */
function inOrder(places: Place[]): Line[] {
  interface Run {
    line: Line;
    before: Run | undefined;
  }
  // At each index, the run of that length plus one that ends earliest in the file.
  const runs: Run[] = [];
  for (const { line } of places) {
    let low = 0;
    for (let high = runs.length; low < high;) {
      const middle = (low + high) >> 1;
      if ((runs[middle]?.line.position ?? 0) < line.position) low = middle + 1;
      else high = middle;
    }
    runs[low] = { line, before: runs[low - 1] };
  }
  const lines = [];
  for (let run = runs.at(-1); run; run = run.before) lines.push(run.line);
  return lines.reverse();
}

/** The gaps in the numbers, each placed before the next event that stands in order. */
function gapsIn(places: Place[], ordered: Line[], signedCount: number, lineCount: number): Damage[] {
  const gaps: Damage[] = [];
  let expected = 0;
  let after = 0;
  for (const seq of [...places.map(({ line }) => line.seq), signedCount]) {
    while ((ordered[after]?.seq ?? seq) < seq) after++;
    const position = ordered[after]?.position ?? lineCount;
    if (seq > expected) gaps.push({ kind: "missing", position, seq: expected, lastSeq: seq - 1 });
    expected = seq + 1;
  }
  return gaps;
}

function hasSoundSignatures(receipt: Receipt): boolean {
  try {
    checkSignatures(receipt, {});
    return true;
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  }
}

export async function diagnose(
  receipt: Receipt,
  capsule: Capsule,
  source: AsyncIterable<RunLine>,
): Promise<Diagnosis> {
  if (!hasSoundSignatures(receipt)) return { cause: "summary", damage: [], isComplete: false };
  const lines: Line[] = [];
  for await (const { position, event, leaf } of source) {
    const { seq, prev, run } = event;
    const hash = eventLeaf(capsule.hash.leaf, event);
    lines.push({ position, seq, prev, hash, hashesToLeaf: hash === leaf, isOfRun: run === capsule.run });
  }
  const hashes = lines.map(({ hash }) => hash);
  if (lines.every(({ hashesToLeaf }) => hashesToLeaf) && isSignedRoot(hashes, capsule)) {
    return { cause: "keeper", damage: [], isComplete: true };
  }

  const damage: Damage[] = [];
  const places = placeLines(lines, capsule, damage);
  const isComplete = isSignedRoot(namedLeaves(places, capsule), capsule);
  const isMisnamed = ({ line, named }: Place): boolean => named !== undefined && named !== line.hash;
  const isChanged = (place: Place): boolean =>
    !place.line.hashesToLeaf || (isMisnamed(place) && (isComplete || place.isNameSigned));
  const ordered = inOrder(places);
  const unmoved = new Set(ordered);
  for (const [at, place] of places.entries()) {
    const { line } = place;
    const next = places[at + 1];
    for (const rival of place.rivals) {
      const isKnownExtra = isComplete || place.isNameSigned;
      damage.push(mark(rival.hash === line.hash ? "copy" : isKnownExtra ? "added" : "repeated", rival));
    }
    if (isChanged(place)) {
      damage.push(mark("changed", line));
    } else if (!unmoved.has(line)) {
      damage.push(mark("moved", line));
    } else if (isMisnamed(place) && next && !isChanged(next)) {
      damage.push({ ...mark("link", next.line), seq: line.seq });
    }
  }
  const all = [...gapsIn(places, ordered, capsule.count, lines.length), ...damage];
  return { cause: "events", damage: all.sort((a, b) => a.position - b.position), isComplete };
}

/** Of rivals for one number it is not known which is the true one, so that is laid on neither. */
export const isBetweenEvents = ({ kind }: Damage): boolean => ["missing", "link", "repeated"].includes(kind);

/** What is wrong, as a sentence in two parts: the events that it is about, and the rest. */
export function damageInWords({ kind, seq, lastSeq }: Damage): [events: string, rest: string] {
  const one = `Event ${seq}`;
  switch (kind) {
    case "changed":
      return [one, " was changed."];
    case "added":
      return [`An extra event ${seq}`, " was added: it is not part of the signed run."];
    case "copy":
      return [`A second copy of event ${seq}`, " was added."];
    case "repeated":
      return [one, " is there more than once, with different contents."];
    case "moved":
      return [one, " is out of order."];
    case "foreign":
      return [`An event numbered ${seq}`, " belongs to another run."];
    case "missing":
      return seq === lastSeq ? [one, " is missing."] : [`Events ${seq} to ${lastSeq}`, " are missing."];
    case "link":
      return [`Events ${seq} and ${lastSeq}`, " do not join: at least one of the two was changed."];
  }
}
