/** Seeded logs, and honest and damaged files from them. */
import { ALGORITHMS } from "../../src/bytes.js";
import { jcs, type Json, type JsonObject } from "../../src/json.js";
import type { Scheme } from "../../src/signature.js";
import { awkwardObject, awkwardString, awkwardValue, save, spell } from "./awkward.js";
import { damageBytes, damageText, damageValue } from "./damage.js";
import { type Cheats, type Entry, type Run, TestLog } from "./log.js";
import { plainRoot } from "./plain-tree.js";
import { Random } from "./random.js";

/** What a keeper can hand over: the documents of a receipt or run file, and any stamped file. */
export interface Handover {
  documents: JsonObject[];
  isRun: boolean;
  file?: Buffer | undefined;
}

/** A handover as it lies on disk. */
export interface Sample {
  isRun: boolean;
  evidence: Buffer;
  file: Buffer | undefined;
}

export interface History {
  log: TestLog;
  /** Called last, so that the receipts have the log's anchors. */
  handovers(): Handover[];
}

function schemes(random: Random): Scheme[] {
  if (random.oneIn(20)) return ["ed25519", random.pick(["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"])];
  return random.oneIn(5) ? ["ed25519", "ed25519"] : ["ed25519"];
}

function changeKeys(log: TestLog): Entry {
  const { random } = log;
  const signing = schemes(random).map((scheme) =>
    log.signer(scheme, random.oneIn(4) ? awkwardObject(random) : {}),
  );
  if (log.recovery.length === 0 || !random.oneIn(3)) return log.changeKeys({ signing });
  const recovery = random.oneIn(2) ? log.recovery : random.times(random.int(3), () => log.signer());
  return log.changeKeys({ signing, recovery, by: [random.pick(log.recovery)] });
}

function addRun(log: TestLog): Run {
  const { random } = log;
  const steps = random.times(1 + random.int(7), () => ({
    kind: random.pick(["tool_call", awkwardString(random)]),
    body: awkwardObject(random, 3),
    content: random.oneIn(2) ? { input: awkwardString(random), note: awkwardValue(random) } : undefined,
  }));
  return log.run(steps, {
    id: random.pick(["run_1", awkwardString(random)]),
    state: random.pick(["sealed", "sealed", "abandoned", "open"]),
    hash: { leaf: random.pick(ALGORITHMS), node: random.pick(ALGORITHMS) },
  });
}

export function makeHistory(seed: string, cheats?: Cheats): History {
  const choices = new Random(`choices ${seed}`);
  const log = new TestLog(seed, { name: awkwardString(choices), schemes: schemes(choices), cheats });
  const { random } = log;
  const statements = [log.genesis];
  const grow = (): void => {
    log.pad(random.int(4));
    if (random.oneIn(2)) statements.push(changeKeys(log));
  };

  grow();
  const [kind, document] = [random.pick([...ALGORITHMS, "json", "json"] as const), awkwardValue(random, 3)];
  const file = kind === "json" ? save(random, spell(random, document)) : random.bytes(random.int(3000));
  const stamp = log.stamp(kind === "json" ? jcs(document) : file, kind, random.oneIn(3) ? null : log.origin);
  const run = addRun(log);
  grow();

  const of = (entry: Entry): Handover => ({ documents: [log.receipt(entry)], isRun: false });
  const handovers = (): Handover[] => [
    { documents: log.runFile(run), isRun: true },
    of(run.event(random.int(run.lines.length))),
    { ...of(stamp), file: random.oneIn(4) ? undefined : file },
    of(random.pick([run.capsule, ...statements])),
  ];
  return { log, handovers };
}

const textOf = (random: Random, documents: Json[]): string =>
  documents.map((document) => spell(random, document)).join(random.pick(["\n", "\r\n", "\n\n", " "])) +
  random.pick(["", "\n", "\r\n\r\n"]);

export function honest(random: Random, { documents, isRun, file }: Handover): Sample {
  return { isRun, file, evidence: save(random, textOf(random, documents)) };
}

/** Changes the receipt, wherever in the documents it stands. */
export function withReceipt(handover: Handover, change: (receipt: JsonObject) => Json): Handover {
  const [first = {}, ...rest] = handover.documents;
  const head = handover.isRun ? { ...first, receipt: change(first.receipt as JsonObject) } : change(first);
  return { ...handover, documents: [head as JsonObject, ...rest] };
}

/** Makes the capsule fit the events but for one field, without the key to sign it. */
function rewriteCapsule(random: Random, handover: Handover): Handover {
  const leaves = handover.documents.slice(1, -1).map(({ leaf }) => leaf as `0x${string}`);
  const fitting = Object.entries({ count: leaves.length, head: leaves.at(-1), root: plainRoot(leaves) });
  return withReceipt({ ...handover, documents: handover.documents.slice(0, -1) }, (receipt) => {
    const copy = structuredClone(receipt) as { subject: { envelope: { payload: string } } };
    const { envelope } = copy.subject;
    const capsule = JSON.parse(Buffer.from(envelope.payload, "base64").toString()) as JsonObject;
    const rewritten = {
      ...capsule,
      ...Object.fromEntries(fitting.slice(0, 1 + random.int(3))),
    } as JsonObject;
    envelope.payload = Buffer.from(jcs(rewritten)).toString("base64");
    return copy;
  });
}

export function damaged(random: Random, handover: Handover): Sample {
  const { documents, isRun, file } = handover;
  const sample = honest(random, handover);
  const saved = (text: string): Sample => ({ ...sample, evidence: save(random, text) });
  const way = random.int(10);
  if (way === 0) return { ...sample, evidence: damageBytes(random, sample.evidence) };
  if (way <= 2) return saved(damageText(random, textOf(random, documents)));
  if (way <= 4 && file) return { ...sample, file: damageBytes(random, file) };
  if (way === 3 && isRun) return honest(random, rewriteCapsule(random, handover));
  if (way <= 6 && isRun) {
    const lines = [damageValue(random, documents.slice(1))].flat();
    return saved(textOf(random, [...documents.slice(0, 1), ...lines]));
  }
  return honest(
    random,
    withReceipt(handover, (receipt) => damageValue(random, receipt)),
  );
}
