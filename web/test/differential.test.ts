/**
 * Both verifiers get the same seeded files, and must give the same answers.
 * PEAKLOG_SEED picks other files. Files on which the two differ are kept, and named in the failure.
 */
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { ed25519, ED25519_TORSION_SUBGROUP } from "@noble/curves/ed25519.js";
import { memberLogId } from "../src/chain/registry.js";
import { type Report, verify, type VerifyOptions } from "../src/index.js";
import type { Json } from "../src/json.js";
import { Anvil, logIdFor } from "./support/anvil.js";
import { awkwardString, awkwardValue, save, spell } from "./support/awkward.js";
import { flagsFor, peaklog } from "./support/binary.js";
import { damaged, honest, makeHistory, type Sample, withReceipt } from "./support/corpus.js";
import { damageBytes, damageValue, oneCheat } from "./support/damage.js";
import { needsPeaklog, scratchFolder } from "./support/environment.js";
import { jsonLines, TestLog } from "./support/log.js";
import { summary } from "./support/outcome.js";
import { Random } from "./support/random.js";
import { serve } from "./support/server.js";
import { craftedSigner } from "./support/signer.js";
import { tampered } from "./support/tamper.js";

const SEED = process.env.PEAKLOG_SEED ?? "1";
const withBinary = needsPeaklog();

/** Without an RPC the binary may try a local Anvil, so files with no anchor get one that serves no chain. */
const NO_CHAIN = { rpcUrls: [await serve((_, response) => response.writeHead(404).end())] };

function answerOf(report: Report): string {
  const { verdict, time, no_later_than, chain_id, first_bad_event, not_checked, bound } = report;
  const open = verdict === "proven" || verdict === "intact" ? not_checked.map(({ code }) => code).sort() : [];
  const anchors = report.anchors.map((it) => {
    const hub = it.via && [it.via.hub, it.via.log_id, it.via.size, it.via.root, it.via.index];
    return [it.log_id, it.size, it.root, it.no_later_than, hub, summary(it)];
  });
  const fields = { time, no_later_than, chain_id, open, first_bad_event, bound, anchors };
  return `${summary(report)} ${JSON.stringify(fields)}`;
}

/** Gives `samples` to both verifiers. Returns how often each outcome came up. */
async function compare(
  t: TestContext,
  samples: Sample[],
  options: VerifyOptions,
): Promise<Map<string, number>> {
  const folder = scratchFolder();
  const names = samples.map(({ isRun, evidence, file }, at) => {
    const name = `${at}.peak.json${isRun ? "l" : ""}`;
    writeFileSync(join(folder, name), evidence);
    if (file) writeFileSync(join(folder, String(at)), file);
    return name;
  });
  const flags = flagsFor(options);
  const finished = peaklog(folder, ["verify", "--json", ...flags, ...names]);
  const ours: Report[] = [];
  for (const { evidence, file } of samples) ours.push(await verify(evidence, { ...options, file }));

  const { stdout, stderr } = await finished;
  const { results = [] } = JSON.parse(stdout || "{}") as { results?: (Report & { path: string })[] };
  assert.deepEqual(
    results.map(({ path }) => path),
    names,
    stderr,
  );
  const differences = ours.flatMap((mine, at) => {
    const theirs = results[at] as Report;
    if (answerOf(mine) === answerOf(theirs)) return [];
    return `${names[at] ?? ""}\n  TypeScript: ${answerOf(mine)}: ${mine.message}\n  Rust: ${answerOf(theirs)}: ${theirs.message}`;
  });
  if (differences.length > 0) {
    const kept = mkdtempSync(join(tmpdir(), "peaklog-differences-"));
    cpSync(folder, kept, { recursive: true });
    assert.fail(
      `${differences.length} differ in ${kept}, with [${flags.join(" ")}]:\n${differences.slice(0, 20).join("\n")}`,
    );
  }

  const tally = new Map<string, number>();
  for (const outcome of ours.map(summary).sort()) tally.set(outcome, (tally.get(outcome) ?? 0) + 1);
  t.diagnostic(
    `${samples.length} files agree: ${[...tally].map(([name, count]) => `${count} ${name}`).join(", ")}`,
  );
  return tally;
}

/** Agreement means little if the files never reach a check. */
function assertReached(outcomes: Iterable<string>, codes: string): void {
  const reached = [...outcomes].join(" ").split(" ");
  assert.deepEqual(
    codes.split(" ").filter((code) => !reached.includes(code)),
    [],
    "no file had these outcomes",
  );
}

test("honest files, however they are spelled and saved", withBinary, async (t) => {
  const random = new Random(`honest ${SEED}`);
  const handovers = random.times(100, () => makeHistory(random.hex()).handovers()).flat();
  const tally = await compare(
    t,
    handovers.map((handover) => honest(random, handover)),
    NO_CHAIN,
  );
  assert.deepEqual([...tally.keys()], ["pending not_anchored", "pending run_open"]);
});

test("files damaged after they were signed", withBinary, async (t) => {
  const random = new Random(`damaged ${SEED}`);
  const handovers = random.times(40, () => makeHistory(random.hex()).handovers()).flat();
  const samples = handovers.flatMap((handover) => random.times(10, () => damaged(random, handover)));
  assertReached(
    (await compare(t, samples, NO_CHAIN)).keys(),
    "malformed unsupported_version digest_mismatch event_count_mismatch leaf_hash_mismatch chain_broken " +
      "chain_head_mismatch root_mismatch signature_invalid inclusion_invalid not_anchored",
  );
});

test("runs whose events were edited and hashed again", withBinary, async (t) => {
  const random = new Random(`rehashed ${SEED}`);
  const log = new TestLog(`${SEED} rehashed`);
  const documents = log.runFile(log.run(random.times(7, () => ({ kind: "tool_call" }))));
  const samples = random.times(150, () => ({
    isRun: true,
    evidence: Buffer.from(jsonLines(tampered(random, documents).documents)),
    file: undefined,
  }));
  assertReached(
    (await compare(t, samples, NO_CHAIN)).keys(),
    "event_count_mismatch chain_broken chain_head_mismatch",
  );
});

test("files that a dishonest keeper signed and logged", withBinary, async (t) => {
  const random = new Random(`dishonest ${SEED}`);
  const samples = random.times(400, () => {
    const handovers = makeHistory(random.hex(), oneCheat(random)).handovers();
    return [handovers[0], random.pick(handovers.slice(1))].flatMap((it) => (it ? honest(random, it) : []));
  });
  assertReached(
    (await compare(t, samples.flat(), NO_CHAIN)).keys(),
    "malformed unsupported_version signature_invalid not_anchored",
  );
});

test("anchored files, under each kind of trust", withBinary, async (t) => {
  const random = new Random(`anchored ${SEED}`);
  const [base, dev] = await Promise.all([Anvil.start(8453), Anvil.start()]);
  const registry = await base.deployRegistry(1);
  const histories = random.times(6, () => makeHistory(random.hex()));
  const logs = histories.map(({ log }) => log);
  for (const [at, log] of logs.entries()) {
    if (at % 2 === 0) await dev.anchor(log);
    log.pad(random.int(3));
    if (at !== 2) await base.anchor(log, at === 1 ? { registry } : { generation: at });
    log.pad(random.int(3));
    if (at === 4) await base.finalize(); // The last log's anchor stays short of final.
  }
  const block = { chainId: base.chainId, hash: await base.addEvidence(...logs) };

  const samples = histories
    .flatMap((history) => history.handovers())
    .flatMap((handover) => {
      const forged = random.times(5, () =>
        withReceipt(handover, (receipt) => ({
          ...receipt,
          anchors: damageValue(random, receipt.anchors ?? []),
        })),
      );
      return [handover, ...forged].map((it) => honest(random, it));
    });
  const [first] = logs;
  const rpcUrls = [dev.url, base.url];
  const trusts: VerifyOptions[] = [
    { rpcUrls },
    { rpcUrls, registries: [registry], finality: "latest" },
    { rpcUrls: [dev.url, await serve((_, response) => response.writeHead(403).end())] },
    {
      rpcUrls: [base.url],
      logIds: logs.flatMap((log) => log.anchors.slice(0, 1).map((it) => logIdFor(log, it))),
    },
    { block, registries: [registry] },
    { origin: first?.origin, noTime: true },
    { key: first?.signing[0]?.id, rpcUrls },
  ];
  const outcomes = [];
  for (const trust of trusts) outcomes.push(...(await compare(t, samples, trust)).keys());
  assertReached(
    outcomes,
    "proven intact anchor_mismatch not_final no_chain chain_unreachable untrusted_registry unknown_key",
  );
});

test("files anchored through hubs, under each kind of trust", withBinary, async (t) => {
  const random = new Random(`hubs ${SEED}`);
  const [base, dev] = await Promise.all([Anvil.start(8453), Anvil.start()]);
  const registry = await base.deployRegistry(1);
  const hub = new TestLog(random.hex());
  const otherHub = new TestLog(random.hex());
  const lateHub = new TestLog(random.hex());
  const histories = random.times(5, () => makeHistory(random.hex()));
  const logs = histories.map(({ log }) => log);
  for (const [at, log] of logs.entries()) {
    hub.pad(random.int(3));
    log.sendHead(at === 4 ? lateHub : hub, at);
    log.pad(random.int(3));
    if (at === 1) log.sendHead(otherHub);
    if (at === 2) await base.anchor(log);
  }
  const hubAnchor = await base.anchor(hub, { generation: 2 });
  await dev.anchor(hub);
  await base.anchor(otherHub, { registry });
  await base.finalize();
  await base.anchor(lateHub);
  const block = { chainId: base.chainId, hash: await base.addEvidence(hub, otherHub, ...logs) };

  const handovers = histories.flatMap((history) => history.handovers());
  const borrowed = logs[0]?.receipt(logs[0].genesis).via ?? null;
  const samples = handovers.flatMap((handover) => {
    const forged = random.times(4, () =>
      withReceipt(handover, (receipt) => ({ ...receipt, via: damageValue(random, receipt.via ?? []) })),
    );
    const withAnothers = withReceipt(handover, (receipt) => ({ ...receipt, via: borrowed }));
    return [handover, withAnothers, ...forged].map((it) => honest(random, it));
  });
  const rpcUrls = [dev.url, base.url];
  const hubLogId = logIdFor(hub, hubAnchor);
  const memberIds = logs.map((log, at) => memberLogId(hubLogId, log.origin, at));
  const ownIds = logs.flatMap((log) => log.anchors.map((it) => logIdFor(log, it)));
  const trusts: VerifyOptions[] = [
    { rpcUrls },
    { rpcUrls: [base.url], logIds: [...memberIds, ...ownIds] },
    { rpcUrls, logIds: [hubLogId] },
    { block, registries: [registry] },
  ];
  const outcomes = [];
  for (const trust of trusts) outcomes.push(...(await compare(t, samples, trust)).keys());
  assertReached(
    outcomes,
    "proven inclusion_invalid anchor_mismatch not_final no_chain not_anchored malformed",
  );
});

const receiptSample = (text: string, file?: Buffer): Sample => ({
  isRun: false,
  evidence: Buffer.from(text),
  file,
});

test("stamps that are bound to this log, to another or to none", withBinary, async (t) => {
  const log = new TestLog(`${SEED} binding`);
  const file = Buffer.from("text");
  const entries = [log.origin, log.random.hex(), null].map((boundTo) => log.stamp(file, "blake3", boundTo));
  const samples = entries.flatMap((entry) => {
    const text = JSON.stringify(log.receipt(entry));
    return [receiptSample(text, file), receiptSample(text, Buffer.from("other"))];
  });
  const tally = await compare(t, samples, { origin: log.origin, noTime: true });
  assert.deepEqual(Object.fromEntries(tally), {
    intact: 2,
    "invalid digest_mismatch": 3,
    "invalid stamp_not_bound": 1,
  });
});

test("receipts from before and after a rotation, under each key", withBinary, async (t) => {
  const log = new TestLog(`${SEED} rotation`);
  const [oldKey] = log.signing;
  const before = log.receipt(log.stamp(Buffer.from("text")));
  const after = log.receipt(log.changeKeys());
  const receipts = [before, after, { ...before, index: 0 }];
  const samples = receipts.map((receipt) => receiptSample(JSON.stringify(receipt)));
  const outcomes = [];
  for (const signer of [oldKey, ...log.signing]) {
    outcomes.push(...(await compare(t, samples, { key: signer?.id, noTime: true })).keys());
  }
  assertReached(outcomes, "intact unknown_key inclusion_invalid");
});

test("Ed25519 signatures on which libraries differ", withBinary, async (t) => {
  const { Point } = ed25519;
  const signers = ED25519_TORSION_SUBGROUP.map((hex) => Point.fromHex(hex)).flatMap((point) => [
    craftedSigner(0n, 7n, { inKey: point }),
    craftedSigner(5n, 0n, { inR: point }),
    craftedSigner(5n, 7n, { inR: point }),
    craftedSigner(5n, 7n, { inKey: point, excess: Point.Fn.ORDER }),
    // With torsion in the key, the plain equation holds for some messages only.
    ...[7n, 8n, 9n, 10n].map((r) => craftedSigner(5n, r, { inKey: point })),
  ]);
  const samples = signers.map((signer, at) => {
    const log = new TestLog(`${SEED} ${at}`);
    return receiptSample(JSON.stringify(log.receipt(log.changeKeys({ signing: [signer] }))));
  });
  assertReached((await compare(t, samples, NO_CHAIN)).keys(), "signature_invalid not_anchored");
});

test("files at the limits of size and depth", withBinary, async (t) => {
  const nested = (depth: number): Json => (depth === 0 ? 0 : [nested(depth - 1)]);
  const samples = [98, 99, 100, 101, 102, 103, 104].flatMap((depth) => {
    const deep = nested(depth);
    const signed = new TestLog("deep", { cheats: { payload: (payload) => ({ ...payload, deep }) } });
    const log = new TestLog("deep");
    const run = log.run([{ kind: "run_open", body: { deep } }]);
    const file = Buffer.from(JSON.stringify(deep));
    return [
      receiptSample(JSON.stringify(signed.receipt(signed.genesis))),
      receiptSample(JSON.stringify(log.receipt(log.stamp(file, "json"))), file),
      receiptSample(JSON.stringify(log.receipt(run.event(0)))),
      honest(log.random, { documents: log.runFile(run), isRun: true }),
    ];
  });
  const log = new TestLog("large");
  const text = JSON.stringify(log.receipt(log.genesis));
  for (const size of [4 << 20, (4 << 20) + 1])
    samples.push(receiptSample(`${text.slice(0, -1).padEnd(size - 1)}}`));
  assertReached((await compare(t, samples, NO_CHAIN)).keys(), "malformed not_anchored");
});

test("disclosed content", withBinary, async () => {
  const [random, folder] = [new Random(`content ${SEED}`), scratchFolder()];
  const outcomes = [];
  for (let round = 0; round < 100; round++) {
    const log = new TestLog(random.hex());
    const value = random.oneIn(2) ? awkwardString(random) : awkwardValue(random);
    const receipt = log.receipt(
      log.run([{ kind: "llm_call", content: { input: value, note: value } }]).event(0),
    );
    if (random.oneIn(4)) receipt.subject.salts = damageValue(random, receipt.subject.salts ?? null);
    const whole = typeof value === "string" ? Buffer.from(value) : save(random, spell(random, value));
    const bytes = random.oneIn(2) ? whole : damageBytes(random, whole);
    const [flag, content] = random.pick([
      ["--input=content", { input: bytes }],
      ["--private=note=content", { private: { note: bytes } }],
      ["--output=content", { output: bytes }],
      ["--content=content", { any: bytes }],
      ["--content=content", { any: bytes }],
    ] as const);
    writeFileSync(join(folder, "content"), bytes);
    writeFileSync(join(folder, "event.peak.json"), JSON.stringify(receipt));
    const { stdout } = await peaklog(folder, [
      "verify",
      "--json",
      flag,
      ...flagsFor(NO_CHAIN),
      "event.peak.json",
    ]);
    const outcomeOf = (report: Report): string => `${summary(report)} ${report.matched_content.join("+")}`;
    const ours = outcomeOf(await verify(JSON.stringify(receipt), { ...NO_CHAIN, content }));
    assert.equal(ours, outcomeOf(JSON.parse(stdout) as Report), `round ${round}: ${stdout}`);
    outcomes.push(ours);
  }
  assertReached(outcomes, "content_mismatch malformed not_anchored private.note input+private.note");
});
