/** A log keeper with a clock, who can also hand over the log file, and go on in two ways from one past. */
import { bigEndian, hash, type Hex } from "../../../src/bytes.js";
import { jcs, type JsonObject } from "../../../src/json.js";
import { type Entry, jsonLines, type RunLine, TestLog } from "../log.js";
import { plainConsistency, plainRoot } from "../plain-tree.js";

export const HOUR = 3600;
export const DAY = 24 * HOUR;
/** When the tests' logs start: 1 March 2026. */
export const START = Date.UTC(2026, 2, 1) / 1000;

export const rfc3339 = (seconds: number): string =>
  new Date(seconds * 1000).toISOString().replace(".000", "");

/** What a keeper hands over at one moment. */
export interface Export {
  lines: JsonObject[];
  /** By file name. */
  runFiles: Record<string, string>;
}

interface KeptRun {
  lines: RunLine[];
  capsule: Entry;
  state: string;
}

export class Keeper extends TestLog {
  /** The time that capsules claim, in Unix seconds. */
  now = START;
  runs = new Map<string, KeptRun>();

  addStamp(): void {
    this.stamp(this.random.bytes(8));
  }

  /** Adds an event to the run, opening it if need be, and logs a capsule. `fields` replace the honest ones. */
  step(id: string, state = "open", fields: JsonObject = {}): void {
    const before = this.runs.get(id);
    const lines = [...(before?.lines ?? [])];
    const event = {
      ...{ v: 1, run: id, seq: lines.length, prev: lines.at(-1)?.leaf ?? this.origin },
      ...{ nonce: this.random.hex(16), recorded: rfc3339(this.now), source: "local" },
      ...{ kind: before ? "tool_call" : "run_open", body: {} },
    };
    const head = hash("blake3", "0x00", jcs(event));
    lines.push({ leaf: head, event });

    const leaves = lines.map(({ leaf }) => leaf);
    const links = before && {
      previous: hash("blake3", jcs(before.capsule.subject.envelope ?? null)),
      consistency: plainConsistency(before.lines.length, leaves),
    };
    const payload = {
      ...{ time: rfc3339(this.now), origin: this.origin, run: id, state, ...links },
      ...{ hash: { leaf: "blake3", node: "keccak256" }, count: leaves.length, head, root: plainRoot(leaves) },
      ...fields,
    };
    const envelope = this.sign("capsule", payload, this.signing);
    const commitment = hash(
      "keccak256",
      bigEndian(payload.count, 8),
      payload.root,
      hash("blake3", jcs(envelope)),
    );
    const capsule = this.append("capsule", commitment, { type: "capsule", envelope });
    this.runs.set(id, { lines, capsule, state });
  }

  /** A run that opens and ends now. */
  wholeRun(id: string, state = "sealed", fields: JsonObject = {}): void {
    this.step(id, "open", fields);
    this.step(id, state, fields);
  }

  /** The hub takes any head, with the best proof that the member has. */
  override sendHead(hub: TestLog, generation = 0): void {
    const { origin } = this;
    const last = hub.entries.findLast((entry) => entry.origin === origin && entry.generation === generation);
    const size = this.leaves.length;
    const consistency = plainConsistency(Math.min(Number(last?.size ?? 1), size), this.leaves);
    super.sendHead(hub, generation);
    hub.entries.splice(-1, 1, {
      kind: "head",
      origin,
      generation,
      size,
      root: plainRoot(this.leaves),
      consistency,
    });
  }

  /** A second keeper with the same keys and past, and no anchors or heads of its own yet. */
  twin(): Keeper {
    const past = { leaves: [...this.leaves], entries: [...this.entries], keys: [...this.keys] };
    const fresh = { runs: new Map(this.runs), anchors: [], sentHeads: [] };
    return Object.assign(Object.create(Keeper.prototype) as Keeper, this, past, fresh);
  }

  /** The lines of the log file, with the anchors of the latest generation on each chain. */
  logFile(): JsonObject[] {
    const isLatest = (anchor: JsonObject, all: JsonObject[]): boolean =>
      anchor.generation === all.findLast((other) => other.chain_id === anchor.chain_id)?.generation;
    const anchors = this.anchors.filter((anchor) => isLatest(anchor, this.anchors));
    const heads = this.sentHeads.filter(({ generation }) => generation === this.sentHeads.at(-1)?.generation);
    const vias = heads.flatMap(({ hub, ...head }) => {
      const first = hub.anchorsOver(head.index).find((anchor) => isLatest(anchor, hub.anchors));
      return first ? [{ hub: hub.origin, ...head, anchor: first }] : [];
    });

    const lines = this.entries.flatMap((entry, at): JsonObject[] => [
      entry,
      ...anchors.filter(({ size }) => size === at + 1).map((anchor) => ({ anchor })),
      ...vias.filter(({ size }) => size === at + 1).map((via) => ({ via })),
    ]);
    const tree: { origin: Hex; size: number; root: Hex } = {
      origin: this.origin,
      size: this.leaves.length,
      root: plainRoot(this.leaves),
    };
    const version = lines.some((line) => "via" in line || line.kind === "head") ? 2 : 1;
    const checkpoint = this.sign("checkpoint", tree, this.signing);
    return structuredClone([{ format: `peaklog-log/${version}` }, ...lines, { checkpoint }]);
  }

  runFiles(): Record<string, string> {
    const files = [...this.runs].map(([id, { capsule, lines }]) => {
      const header = { format: "peaklog-run/1", receipt: this.receipt(capsule) };
      return [
        `${id.replace(/[^\w-]/g, "_").slice(0, 60)}.peak.jsonl`,
        jsonLines([header, ...lines]),
      ] as const;
    });
    return Object.fromEntries(files);
  }

  export(): Export {
    return { lines: this.logFile(), runFiles: this.runFiles() };
  }
}
