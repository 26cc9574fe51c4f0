/** Which events of a damaged run get the blame, on the page and in the report. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { damageInWords, diagnose, type Diagnosis, isBetweenEvents } from "../page/damage.js";
import { runLinesOf } from "../page/reading.js";
import { verify } from "../src/index.js";
import type { JsonObject } from "../src/json.js";
import { readReceipt } from "../src/receipt.js";
import { Field } from "../src/shape.js";
import { jsonLines, type RunLine, TestLog } from "./support/log.js";
import { Random } from "./support/random.js";
import { rehash, tampered } from "./support/tamper.js";

const steps = Array.from({ length: 7 }, () => ({ kind: "tool_call" }));
const log = new TestLog("damage");
const original = log.runFile(log.run(steps));
const signed = new Set(original.map((line) => JSON.stringify(line)));
const isUntouched = (line: RunLine | undefined): boolean => signed.has(JSON.stringify(line));

function diagnosisOf(documents: JsonObject[]): Promise<Diagnosis> {
  const receipt = readReceipt(new Field(documents[0]?.receipt, "$"));
  assert.ok(receipt.subject.type === "capsule");
  const watcher = { signal: new AbortController().signal, progress: () => undefined };
  return diagnose(
    receipt,
    receipt.subject.capsule,
    runLinesOf(new File([jsonLines(documents)], "run"), watcher),
  );
}

/** The report's first bad event, then the page's sentences. */
async function blame(change: (lines: RunLine[]) => RunLine[]): Promise<unknown[]> {
  const documents = [...original.slice(0, 1), ...change(structuredClone(original.slice(1)) as RunLine[])];
  const { first_bad_event } = await verify(jsonLines(documents));
  return [first_bad_event, ...(await diagnosisOf(documents)).damage.map((it) => damageInWords(it).join(""))];
}

const rewritten =
  (field: string, ...seqs: number[]) =>
  (lines: RunLine[]): RunLine[] => {
    for (const line of lines.filter((_, seq) => seqs.includes(seq))) {
      line.event[field] = log.random.hex();
      rehash(line);
    }
    return lines;
  };
const inOrder =
  (...seqs: number[]) =>
  (lines: RunLine[]): RunLine[] =>
    seqs.flatMap((seq) => lines[seq] ?? []);

test("each kind of damage is laid on its own event", async () => {
  assert.deepEqual(await blame(rewritten("source", 3)), [3, "Event 3 was changed."]);
  assert.deepEqual(await blame(rewritten("source", 0)), [0, "Event 0 was changed."]);
  assert.deepEqual(await blame(rewritten("source", 6)), [null, "Event 6 was changed."]);
  assert.deepEqual(await blame(rewritten("source", 2, 3)), [
    2,
    "Event 2 was changed.",
    "Event 3 was changed.",
  ]);
  assert.deepEqual(await blame(rewritten("prev", 3)), [3, "Event 3 was changed."]);
  assert.deepEqual(await blame(inOrder(0, 1, 3, 4, 5, 6)), [2, "Event 2 is missing."]);
  assert.deepEqual(await blame(inOrder(2, 3, 4, 5)), [
    0,
    "Events 0 to 1 are missing.",
    "Event 6 is missing.",
  ]);
  assert.deepEqual(await blame(inOrder(0, 5, 1, 2, 3, 4, 6)), [1, "Event 5 is out of order."]);
  assert.deepEqual(await blame(inOrder(0, 5, 1, 2, 3, 4, 5, 6)), [1, "A second copy of event 5 was added."]);
  assert.deepEqual(await blame((lines) => rewritten("source", 1)(lines).slice(0, 5)), [
    5,
    "Events 1 and 2 do not join: at least one of the two was changed.",
    "Events 5 to 6 are missing.",
  ]);
});

test("no event is blamed for what the keeper signed, or for a changed summary", async () => {
  const event = (honest: JsonObject): JsonObject =>
    honest.seq === 3 ? { ...honest, prev: log.origin } : honest;
  const cheat = new TestLog("cheat", { cheats: { event } });
  const documents = cheat.runFile(cheat.run(steps));
  assert.equal((await verify(jsonLines(documents))).first_bad_event, 3);
  assert.deepEqual(await diagnosisOf(documents), { cause: "keeper", damage: [], isComplete: true });

  const changed = structuredClone(original);
  const { envelope } = (changed[0]?.receipt as { subject: { envelope: { payload: string } } }).subject;
  envelope.payload = btoa(atob(envelope.payload).replace('"count":7', '"count":8'));
  assert.deepEqual(await diagnosisOf(changed), { cause: "summary", damage: [], isComplete: false });
});

test("whatever was done, an untouched event is never marked, and an all-clear for the rest is true", async () => {
  const random = new Random("tampering");
  let complete = 0;
  for (let round = 0; round < 120; round++) {
    const { documents, lines } = tampered(random, original);
    if (jsonLines(documents) === jsonLines(original)) continue;
    const { damage, isComplete } = await diagnosisOf(documents);
    const marked = damage.filter((it) => !isBetweenEvents(it)).map(({ position }) => position);
    const touched = lines.flatMap((line, position) => (isUntouched(line) ? [] : [position]));
    const context = `round ${round}: ${JSON.stringify({ touched, damage })}`;
    assert.ok(damage.length > 0 && marked.every((position) => touched.includes(position)), context);
    if (isComplete) assert.deepEqual(marked, touched, context);
    complete += Number(isComplete);

    const { code, first_bad_event } = await verify(jsonLines(documents));
    const named = lines[first_bad_event ?? -1];
    const isInPlace = named?.event.seq === first_bad_event;
    assert.ok(code === "event_count_mismatch" || !isInPlace || !isUntouched(named), context);
  }
  assert.ok(complete > 20);
});
