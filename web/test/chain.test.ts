/** Anchors, against the real registry on Anvil. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { verify, type VerifyOptions } from "../src/index.js";
import { Anvil, logIdFor } from "./support/anvil.js";
import { type PlacedAnchor, type ReceiptJson, TestLog } from "./support/log.js";
import { outcome, summary } from "./support/outcome.js";
import { serve } from "./support/server.js";

const [ethereum, dev] = await Promise.all([Anvil.start(1), Anvil.start()]);
const online = { rpcUrls: [ethereum.url] };
const MISMATCH = "invalid anchor_mismatch";

function stamped(seed: string): { log: TestLog; receipt: (change?: Partial<PlacedAnchor>) => ReceiptJson } {
  const log = new TestLog(seed);
  const entry = log.stamp(Buffer.from(seed));
  const receipt = (change = {}): ReceiptJson => {
    const made = log.receipt(entry);
    Object.assign(made.anchors[0] ?? {}, change);
    return made;
  };
  return { log, receipt };
}

async function notChecked(receipt: ReceiptJson, options: VerifyOptions): Promise<string[]> {
  const { not_checked } = await verify(JSON.stringify(receipt), options);
  return not_checked.map(({ code }) => code).slice(5);
}

test("from not anchored, through not final, to proven", async () => {
  const { log, receipt } = stamped("life");
  assert.equal(await outcome(receipt(), online), "pending not_anchored");
  const { time } = await ethereum.anchor(log);
  assert.equal(await outcome(receipt(), online), "pending not_final");
  assert.equal(await outcome(receipt({ generation: 1 }), online), "pending not_final");
  assert.equal(await outcome(receipt(), { ...online, finality: "latest" }), "proven");
  assert.deepEqual(await notChecked(receipt(), { ...online, finality: "latest" }), ["finality"]);

  await ethereum.call("anvil_mine", 2);
  assert.equal(
    await outcome(receipt(), online),
    "pending not_final",
    "its own block is final, but no later one",
  );
  await ethereum.finalize();
  const report = await verify(JSON.stringify(receipt()), online);
  assert.deepEqual(
    [report.verdict, report.time, report.no_later_than, report.chain_id],
    ["proven", time, time + 384, 1],
  );
  assert.deepEqual(await notChecked(receipt(), online), []);
  assert.equal(await outcome(receipt()), "unchecked no_chain");
  assert.equal(await outcome(receipt(), { rpcUrls: [dev.url] }), "unchecked no_chain");
});

test("an invented, backdated or borrowed anchor is invalid", async () => {
  const { log, receipt } = stamped("forged");
  const anchor = await ethereum.anchor(log);
  await ethereum.finalize();
  for (const change of [{ time: anchor.time - 1 }, { generation: 1 }, { generation: 1, time: 0 }]) {
    assert.equal(await outcome(receipt(change), online), MISMATCH);
  }
  const thief = new TestLog("thief");
  thief.leaves.splice(0, 1, ...log.leaves);
  thief.anchors.push(anchor);
  const { subject } = receipt();
  assert.equal(await outcome(thief.receipt({ index: 1, subject }), online), "invalid stamp_not_bound");
  assert.equal(
    await outcome(thief.receipt({ index: 1, subject: { ...subject, nonce: null } }), online),
    MISMATCH,
  );
  const offPath = receipt({ root: log.origin });
  assert.equal(await outcome(offPath, { origin: log.origin, noTime: true }), "invalid inclusion_invalid");
});

test("the same code at another address is trusted only when named", async () => {
  const { log, receipt } = stamped("copy");
  const registry = await dev.deployRegistry(1);
  await dev.anchor(log, { registry });
  assert.equal(await outcome(receipt(), { rpcUrls: [dev.url] }), "unchecked untrusted_registry");
  assert.equal(await outcome(receipt(), { rpcUrls: [dev.url], registries: [registry] }), "proven");
});

test("among several anchors a wrong one decides, and a test chain dates last", async () => {
  const { log, receipt } = stamped("several");
  const early = await dev.anchor(log);
  await ethereum.call("evm_increaseTime", 1000);
  const late = await ethereum.anchor(log);
  assert.equal(await outcome(receipt(), online), "unchecked no_chain", "unchecked goes before pending");
  await ethereum.finalize();

  const both = { rpcUrls: [dev.url, ethereum.url] };
  const timeOf = async (options: VerifyOptions): Promise<number | null> =>
    (await verify(JSON.stringify(receipt()), options)).time;
  assert.equal(await timeOf(both), late.time);
  assert.equal(await timeOf({ ...both, logIds: [logIdFor(log, early)] }), early.time);
  assert.deepEqual(await notChecked(receipt(), { rpcUrls: [dev.url] }), [
    "finality",
    "test_chain",
    "other_anchors",
  ]);
  assert.equal(await outcome(receipt({ time: 1 }), both), MISMATCH);
  assert.equal(await outcome(receipt({ time: 1 }), { ...both, logIds: [logIdFor(log, late)] }), "proven");
  assert.equal(await outcome(receipt(), { ...both, logIds: [log.origin] }), "pending not_anchored");
});

test("the bound is the tightest that any anchor gives, and never a test chain's", async () => {
  const { log, receipt } = stamped("bound");
  const [base, polygon, sepolia, mainnet] = await Promise.all([
    Anvil.start(8453),
    Anvil.start(137),
    Anvil.start(11_155_111),
    Anvil.start(1),
  ]);
  await sepolia.anchor(log);
  const onBase = await base.anchor(log);
  await polygon.call("evm_increaseTime", 500);
  const onPolygon = await polygon.anchor(log);
  await mainnet.call("evm_increaseTime", 1000);
  const onMainnet = await mainnet.anchor(log);
  const timesBy = async (...chains: Anvil[]): Promise<unknown[]> => {
    const rpcUrls = chains.map(({ url }) => url);
    const report = await verify(JSON.stringify(receipt()), { rpcUrls, finality: "latest" });
    return [report.time, report.no_later_than, report.not_checked.some(({ code }) => code === "clock")];
  };
  assert.deepEqual(await timesBy(base, sepolia), [onBase.time, onBase.time + 48_384, false]);
  assert.deepEqual(await timesBy(base, sepolia, mainnet), [onBase.time, onMainnet.time + 384, false]);
  assert.deepEqual(await timesBy(polygon), [onPolygon.time, null, true]);
  assert.deepEqual(await timesBy(polygon, mainnet), [onPolygon.time, onMainnet.time + 384, true]);
});

test("an open run stays pending, though its events have a time", async () => {
  const log = new TestLog("open");
  const run = log.run([{ kind: "run_open" }, { kind: "intent" }], { state: "open" });
  await dev.anchor(log);
  assert.equal(await outcome(log.runFile(run), { rpcUrls: [dev.url] }), "pending run_open");
  assert.equal(await outcome(log.runFile(run)), "unchecked no_chain");
  assert.equal(await outcome(log.receipt(run.event(1)), { rpcUrls: [dev.url] }), "proven");
});

test("offline, one trusted block hash is enough", async () => {
  const { log, receipt } = stamped("offline");
  const anchor = await ethereum.anchor(log);
  const bare = receipt();
  const block = { chainId: 1, hash: await ethereum.addEvidence(log) };
  assert.equal(await outcome(receipt(), { block }), "proven");
  assert.deepEqual(await notChecked(receipt(), { block }), ["block_hash"]);
  assert.equal(await outcome(bare, { block }), "unchecked no_chain");
  assert.equal(await outcome(receipt(), { block: { ...block, chainId: 10 } }), "unchecked no_chain");
  assert.equal(await outcome(receipt(), { block: { ...block, hash: log.origin } }), "unchecked no_chain");
  assert.equal(await outcome(receipt({ time: anchor.time - 1 }), { block }), MISMATCH);
  assert.equal(await outcome(receipt({ generation: 1, time: 0 }), { block }), MISMATCH);
});

test("offline, the right storage under other code is invalid", async () => {
  const { log, receipt } = stamped("impostor");
  const registry = await dev.deployRegistry(2);
  await dev.anchor(log, { registry });
  const check = async (): Promise<string> => {
    await dev.finalize();
    const block = { chainId: dev.chainId, hash: await dev.addEvidence(log) };
    return (await verify(JSON.stringify(receipt()), { block, registries: [registry] })).message;
  };
  assert.match(await check(), /existed by/);
  await dev.call("anvil_setCode", registry, "0x00");
  assert.match(await check(), /not the Peaklog registry/);
});

test("RPC trouble is never tampering, and never shows the URL", async () => {
  const { log, receipt } = stamped("trouble");
  await ethereum.anchor(log);
  await ethereum.finalize();
  const through = async (when: string, status: number, reply: string, times = Infinity): Promise<string> => {
    const url = await serve(async (body, response, request) => {
      if (request.headers.authorization !== `Basic ${btoa("me:SECRET@")}`)
        return response.writeHead(401).end();
      if (body.includes(when) && times-- > 0)
        return status ? response.writeHead(status).end(reply) : response.destroy();
      const { method, params } = JSON.parse(body) as { method: string; params: unknown[] };
      return response.end(JSON.stringify({ result: await ethereum.call(method, ...params) }));
    });
    const rpcUrls = [`${url.replace("//", "//me:SECRET%40@")}/SECRET`];
    const report = await verify(JSON.stringify(receipt()), { rpcUrls });
    assert.doesNotMatch(JSON.stringify(report), /SECRET|127\.0\.0\.1/);
    return summary(report);
  };
  const replies: [number, string][] = [
    [0, ""],
    [500, "SECRET"],
    [200, "SECRET"],
    [200, '{"result":null}'],
    [200, '{"result":"0x"}'],
    [200, '{"error":{"code":-32000,"message":"SECRET is not a key"}}'],
  ];
  for (const when of ["eth_chainId", "finalized", "latest", "eth_getStorageAt"]) {
    for (const reply of replies) assert.equal(await through(when, ...reply), "unchecked chain_unreachable");
  }
  assert.equal(
    await through("eth_chainId", 200, `{"result":"0x1"}${" ".repeat(9 << 20)}`),
    "unchecked chain_unreachable",
  );
  assert.equal(await through("eth_getStorageAt", 429, "", 1), "proven");
  const limited = '{"error":{"code":-32007,"message":"SECRET may make 15 a second"}}';
  assert.equal(await through("eth_getStorageAt", 200, limited, 3), "proven");
  assert.equal(await through("eth_getStorageAt", 200, limited), "unchecked chain_unreachable");
  const behind = '{"result":{"number":"0x1","timestamp":"0x1"}}';
  assert.equal(await through("latest", 200, behind), "proven", "a head below the finalized block");
});
