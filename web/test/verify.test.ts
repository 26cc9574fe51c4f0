/** The public function: its options, its report, and runs. */
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { verify, type VerifyOptions } from "../src/index.js";
import type { JsonObject } from "../src/json.js";
import { jsonLines, TestLog } from "./support/log.js";
import { outcome, summary } from "./support/outcome.js";

const log = new TestLog("verify");
const stamp = log.stamp(Buffer.from("text"));
const steps = [
  { kind: "run_open" },
  { kind: "llm_call", content: { input: "prompt", note: { a: 1 } } },
  { kind: "tool_call" },
  { kind: "commit" },
];
const run = log.run(steps);
const pinned = { origin: log.origin, noTime: true };

test("an option that cannot mean what its writer meant is refused", async () => {
  const wrong = [
    { orgin: log.origin },
    { origin: "" },
    { origin: null },
    { key: "0x12" },
    { logIds: [] },
    { logIds: log.origin },
    { noTime: true },
    { finality: "safe" },
    { file: "report.pdf" },
    { file: null },
    { content: { prompt: "text" } },
    { registries: [log.origin] },
    { block: { hash: log.origin } },
    { block: { chainId: 1, hash: log.origin }, rpcUrls: ["http://127.0.0.1"] },
    { rpcUrls: ["ws://127.0.0.1/SECRET"] },
  ];
  for (const options of wrong) {
    const report = await verify(JSON.stringify(log.receipt(stamp)), options as VerifyOptions);
    assert.equal(summary(report), "malformed", JSON.stringify(options));
    assert.doesNotMatch(report.message, /SECRET/);
  }
  assert.equal(await outcome(log.runFile(run), { file: Buffer.from("text") }), "malformed");
});

test("a pin may be in either case, with or without 0x", async () => {
  for (const origin of [log.origin.toUpperCase(), log.origin.slice(2)]) {
    const report = await verify(JSON.stringify(log.receipt(stamp)), { origin, noTime: true });
    assert.equal(report.verdict, "intact");
  }
});

test("a file of the wrong shape is unreadable, and the message says where", async () => {
  const receipt = log.receipt(stamp);
  const upper = { ...receipt.subject, salt: log.origin.toUpperCase() };
  const wrong: [JsonObject[], RegExp][] = [
    [[], /empty/],
    [[receipt, receipt], /line 2: a second document/],
    [[{ ...receipt, subject: upper }], /\$\.subject\.salt .* upper-case/],
    [[{ ...receipt, index: 1.5 }], /\$\.index must be a whole number/],
    [[{ ...receipt, keys: [] }], /genesis/],
    [[{ format: "peaklog-run/1", receipt }], /capsule/],
    [[{ format: "\u001b[2J\u202e" }], /"<U\+001B>\[2J<U\+202E>"/],
    [[...log.runFile(run), { leaf: log.origin }], /line 6: \$\.event is missing/],
  ];
  for (const [documents, message] of wrong) {
    const report = await verify(jsonLines(documents));
    assert.equal(summary(report), "malformed");
    assert.match(report.message, message);
  }
  assert.equal(await outcome({ format: "peaklog-receipt/2" }), "unchecked unsupported_version");
});

test("the report says what was not checked", async () => {
  const open = async (receipt: JsonObject, options: VerifyOptions): Promise<string> =>
    (await verify(JSON.stringify(receipt), options)).not_checked.map(({ code }) => code).join(" ");
  const always = "only_history key_revocation completeness";
  assert.equal(await open(log.receipt(stamp), {}), `file keeper ${always}`);
  assert.equal(await open(log.receipt(stamp), { ...pinned, file: Buffer.from("text") }), `${always} time`);
  const event = log.receipt(run.event(1));
  assert.equal(
    await open(event, { ...pinned, content: { input: "prompt" } }),
    `content binding ${always} time`,
  );
  const content = { input: "prompt", private: { note: '{"a": 1.0}' } };
  assert.equal(await open(event, { ...pinned, content }), `binding ${always} time`);
});

test("content needs its salt, and a missing salt is not tampering", async () => {
  const receipt = log.receipt(run.event(1));
  assert.equal(await outcome(receipt, { content: { private: { note: "{}" } } }), "invalid content_mismatch");
  receipt.subject.salts = null;
  assert.equal(await outcome(receipt, pinned), "intact");
  assert.equal(await outcome(receipt, { content: { input: "prompt" } }), "malformed");
});

test("an event must belong to its capsule's run and log", async () => {
  for (const fields of [{ run: "other" }, { prev: log.random.hex() }] as JsonObject[]) {
    const cheat = new TestLog("cheat", { cheats: { event: (event) => ({ ...event, ...fields }) } });
    const forged = cheat.run(steps);
    assert.equal(await outcome(cheat.receipt(forged.event(0))), "invalid chain_broken");
    assert.equal(await outcome(cheat.runFile(forged)), "invalid chain_broken");
  }
});

test("only the events that are wrong are marked", async () => {
  const marks = async (documents: JsonObject[]): Promise<unknown[]> => {
    const broken: unknown[] = [];
    const report = await verify(jsonLines(documents), { onEvent: (seen) => broken.push(seen.broken) });
    return [report.code, report.first_bad_event, broken];
  };
  const edited = log.runFile(run);
  (edited[3]?.event as JsonObject).kind = "nothing";
  assert.deepEqual(await marks(edited), ["leaf_hash_mismatch", 2, [null, null, "leaf_hash_mismatch", null]]);
  const cut = log.runFile(run).toSpliced(2, 1);
  assert.deepEqual(await marks(cut), ["event_count_mismatch", 1, [null, "chain_broken", null]]);
});

test("a run file is judged as it streams in", async () => {
  let sent = 0;
  async function* lines(): AsyncGenerator<Uint8Array> {
    for (const document of log.runFile(run)) {
      sent++;
      yield await Promise.resolve(Buffer.from(jsonLines([document])));
    }
  }
  const lead: number[] = [];
  const report = await verify(lines(), { ...pinned, onEvent: ({ position }) => lead.push(sent - position) });
  assert.equal(report.verdict, "intact");
  assert.deepEqual(lead, [2, 2, 2, 2]);
});

test("a failing disk rejects, and is no verdict", async () => {
  const file = new Readable({ read: () => file.destroy(new Error("EIO")) });
  await assert.rejects(verify(JSON.stringify(log.receipt(stamp)), { file }), /EIO/);
});

test("a run has at least one event, and its events count from 0", async () => {
  const skipping = new TestLog("seq", {
    cheats: { event: (event) => ({ ...event, seq: Number(event.seq) + 1 }) },
  });
  assert.equal(await outcome(skipping.runFile(skipping.run(steps))), "invalid chain_broken");
  const empty = new TestLog("empty", { cheats: { payload: (payload) => ({ ...payload, count: 0 }) } });
  assert.equal(await outcome(empty.runFile(empty.run(steps)).slice(0, 1)), "invalid event_count_mismatch");
});
