/** Receipts that lead through a hub, and stamps that are bound to their log. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import type { Hex } from "../src/bytes.js";
import { logIdOf, memberLogId } from "../src/chain/registry.js";
import { type Report, verify } from "../src/index.js";
import { headLeaf } from "../src/receipt.js";
import { Anvil, logIdFor } from "./support/anvil.js";
import { inRepository, readJson } from "./support/environment.js";
import { TestLog } from "./support/log.js";
import { outcome, summary } from "./support/outcome.js";

const known = readJson(inRepository("tests/vectors/peaklog-hub.json")) as {
  files: Record<string, { origin: Hex; verdict: string; code?: string }>;
  hub_leaves: Hex[];
  log_ids: Record<"registry" | "creator" | "hub" | "member" | "member_generation_1", Hex> & {
    chain_id: number;
  };
};
const textOf = (name: string): string =>
  readFileSync(inRepository("tests/vectors/peaklog-hub", name), "utf8");
const originOf = (name: string): Hex => known.files[name]?.origin ?? assert.fail(name);
const leavesOut = (report: Report, gap: string): boolean =>
  report.not_checked.some(({ code }) => code === gap);

test("each frozen receipt gets its verdict", async () => {
  const receipts = Object.entries(known.files).filter(([name]) => name.endsWith(".peak.json"));
  assert.equal(receipts.length, 6);
  for (const [name, { origin, verdict, code = null }] of receipts) {
    const report = await verify(textOf(name), { origin, noTime: true });
    assert.equal(summary(report), summary({ verdict, code }), name);
  }
});

test("the leaves of heads, and the log ids", () => {
  const lines = textOf("hub.peaklog.jsonl").trim().split("\n").slice(2, -1);
  const heads = lines.map(
    (line) => JSON.parse(line) as { origin: Hex; generation: number; size: number; root: Hex },
  );
  assert.deepEqual(
    heads.map((head) => headLeaf(head.origin, head)),
    known.hub_leaves.slice(1),
  );

  const ids = known.log_ids;
  const member = originOf("stamp-via.peak.json");
  assert.equal(
    logIdOf({ ...ids, chainId: ids.chain_id, generation: 0 }, originOf("hub.peaklog.jsonl")),
    ids.hub,
  );
  assert.equal(memberLogId(ids.hub, member, 0), ids.member);
  assert.equal(memberLogId(ids.hub, member, 1), ids.member_generation_1);
});

test("each verdict says whether the record is bound to its log", async () => {
  const log = new TestLog("binding");
  const file = Buffer.from("text");
  const run = log.run([{ kind: "run_open" }]);
  const cases = [
    { entry: log.stamp(file), bound: true, hasGap: false },
    { entry: log.stamp(file, "blake3", null), bound: false, hasGap: true },
    { entry: run.event(0), bound: null, hasGap: true },
    { entry: run.capsule, bound: null, hasGap: false },
  ];
  for (const { entry, bound, hasGap } of cases) {
    const report = await verify(JSON.stringify(log.receipt(entry)), { origin: log.origin, noTime: true });
    assert.deepEqual([report.verdict, report.bound, leavesOut(report, "binding")], ["intact", bound, hasGap]);
  }
  const grafted = log.stamp(file, "blake3", new TestLog("owner").origin);
  assert.equal(await outcome(log.receipt(grafted)), "invalid stamp_not_bound");
});

test("a hub's anchor dates a member, under the member's own log id", async () => {
  const chain = await Anvil.start(1);
  const hub = new TestLog("hub");
  const member = new TestLog("member");
  const entry = member.stamp(Buffer.from("text"));
  member.sendHead(hub, 3);
  const anchor = await chain.anchor(hub);
  await chain.finalize();
  const block = { chainId: 1, hash: await chain.addEvidence(hub) };
  const hubLogId = logIdFor(hub, anchor);
  const logId = memberLogId(hubLogId, member.origin, 3);
  const rpcUrls = [chain.url];

  for (const source of [{ rpcUrls }, { block }]) {
    const report = await verify(JSON.stringify(member.receipt(entry)), { ...source, logIds: [logId] });
    assert.deepEqual([report.verdict, report.time], ["proven", anchor.time]);
    assert.deepEqual(report.anchors[0]?.via, {
      hub: hub.origin,
      log_id: hubLogId,
      size: 2,
      root: anchor.root,
      index: 1,
    });
    assert.deepEqual([leavesOut(report, "keeper"), leavesOut(report, "only_history")], [false, true]);
  }
  assert.equal(await outcome(member.receipt(entry), { rpcUrls, logIds: [hubLogId] }), "pending not_anchored");
  const otherHub = JSON.stringify(member.receipt(entry)).replace(hub.origin, member.origin);
  assert.equal(summary(await verify(otherHub, { rpcUrls })), "invalid anchor_mismatch");

  const own = await chain.anchor(member);
  await chain.finalize();
  const logIds = [logId, logIdFor(member, own)];
  const report = await verify(JSON.stringify(member.receipt(entry)), { rpcUrls, logIds });
  assert.deepEqual([report.time, leavesOut(report, "only_history")], [anchor.time, false]);
});
