/** Each way in which a keeper or a hub can cheat an audit, with the answer that both verifiers must give. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { memberLogId } from "../src/chain/registry.js";
import type { AuditReport } from "../src/index.js";
import type { JsonObject } from "../src/json.js";
import { logIdFor } from "./support/anvil.js";
import { auditWithBoth, type Case } from "./support/audit/compare.js";
import { DAY, HOUR, Keeper, rfc3339, START } from "./support/audit/keeper.js";
import { anchorAt, startChain } from "./support/audit/world.js";
import { needsPeaklog } from "./support/environment.js";
import type { PlacedAnchor } from "./support/log.js";
import { summary } from "./support/outcome.js";
import { plainRoot } from "./support/plain-tree.js";

const withBinary = needsPeaklog();
const chain = await startChain(1);
const rpcUrls = [chain.url];
let now = START;

/** Anchors an hour after the last anchor of any log, and has the keeper's clock follow. */
async function anchor(keeper: Keeper, generation = 0): Promise<PlacedAnchor> {
  const placed = await anchorAt(chain, keeper, (now += HOUR), { generation });
  await chain.finalize();
  keeper.now = now;
  return placed;
}

const newKeeper = (seed: string): Keeper => Object.assign(new Keeper(seed), { now });

async function expect(outcome: string, given: Case): Promise<AuditReport> {
  const report = await auditWithBoth(given.noTime ? given : { rpcUrls, ...given });
  assert.equal(summary(report), outcome, report.message);
  return report;
}

const gapsOf = ({ not_checked }: AuditReport): string[] => not_checked.map(({ code }) => code);
const statesOf = ({ generations }: AuditReport): string[] => generations.map(({ state }) => state);

test("a run's capsules must form one chain", withBinary, async () => {
  const other = `0x${"11".repeat(32)}`;
  const cheats: [first: JsonObject, second: JsonObject | null][] = [
    [{ state: "sealed" }, null],
    [{ count: 0 }, null],
    [{ previous: other }, null],
    [{ consistency: [] }, null],
    [{}, { previous: other }],
    [{}, { consistency: null }],
    [{}, { root: other }],
    [{}, { hash: { leaf: "sha256", node: "keccak256" } }],
  ];
  for (const [first, second] of cheats) {
    const keeper = newKeeper("capsules");
    keeper.step("a", "open", first);
    if (second) keeper.step("a", "sealed", second);
    await expect("invalid capsule_conflict", { log: keeper.logFile(), origin: keeper.origin, noTime: true });
  }
});

test("run files must be the log's own, and up to date", withBinary, async () => {
  const keeper = newKeeper("run files");
  const pinned = { origin: keeper.origin, noTime: true };
  const unopened = keeper.twin();
  keeper.step("a");
  const early = keeper.export();
  const oldKeys = keeper.twin();
  keeper.changeKeys();
  keeper.step("a", "sealed");
  const { lines: log, runFiles } = keeper.export();

  await expect("intact", { ...pinned, log: early.lines, runFiles });
  await expect("intact", {
    ...pinned,
    log,
    runFiles: { ...runFiles, "old.peak.jsonl": early.runFiles["a.peak.jsonl"] ?? "" },
  });
  const outdated = await expect("invalid run_missing", { ...pinned, log, runFiles: early.runFiles });
  assert.deepEqual(outdated.missing_runs, ["a"]);

  const stranger = newKeeper("stranger");
  stranger.wholeRun("a");
  await expect("invalid run_missing", { ...pinned, log, runFiles: stranger.runFiles() });

  const dropped = unopened.twin();
  dropped.step("b");
  await expect("invalid log_forked", { ...pinned, log, runFiles: { ...runFiles, ...dropped.runFiles() } });

  unopened.wholeRun("a");
  await expect("invalid capsule_conflict", { ...pinned, log: early.lines, runFiles: unopened.runFiles() });

  oldKeys.addStamp();
  oldKeys.step("a", "sealed");
  await expect("invalid signature_invalid", { ...pinned, log, runFiles: oldKeys.runFiles() });

  keeper.step("a", "sealed");
  await expect("invalid capsule_conflict", { ...pinned, log, runFiles: keeper.runFiles() });
  await expect("invalid capsule_conflict", { ...pinned, log: keeper.logFile() });
  await expect("unchecked unknown_key", { log: early.lines, key: keeper.signing[0]?.id, noTime: true });
});

test(
  "a file must reach the head, or the second anchor after the period, with none left out",
  withBinary,
  async () => {
    const keeper = newKeeper("period");
    const rewritten = keeper.twin();
    keeper.wholeRun("inside");
    const logIds = [logIdFor(keeper, await anchor(keeper))];
    const files = [];
    const anchors = [];
    for (let round = 0; round < 3; round++) {
      keeper.addStamp();
      anchors.push(await anchor(keeper));
      files.push(keeper.logFile());
    }
    const [first = [], second = [], whole = []] = files;
    const to = anchors[0]?.time ?? 0;

    assert.deepEqual(gapsOf(await expect("proven", { log: whole, logIds })), [
      "other_generations",
      "run_files",
    ]);
    await expect("unchecked log_incomplete", { log: second, logIds });
    await expect("unchecked log_incomplete", { log: first, logIds, to });
    await expect("unchecked log_incomplete", { log: second, logIds, to: to + 1 });
    assert.ok(gapsOf(await expect("proven", { log: second, logIds, to })).includes("completeness"));

    const without = (at: number): JsonObject[] =>
      whole.filter((line) => line !== whole.filter((it) => it.anchor)[at]);
    await expect("proven", { log: without(0), logIds });
    await expect("unchecked log_incomplete", { log: without(0), logIds, to });
    await expect("unchecked log_incomplete", { log: without(3), logIds, from: START });
    await expect("pending not_anchored", { log: whole, logIds, from: now + DAY });

    while (rewritten.leaves.length < keeper.leaves.length) rewritten.addStamp();
    await expect("invalid log_forked", { log: rewritten.logFile(), logIds });
  },
);

test(
  "a run cannot leave the period by a false time, or by an end that is not anchored",
  withBinary,
  async () => {
    const keeper = newKeeper("times");
    keeper.step("lingering");
    const { time: mined } = await anchor(keeper);
    keeper.addStamp();
    await anchor(keeper);
    keeper.wholeRun("backdated", "sealed", { time: rfc3339(mined - 901) });
    keeper.wholeRun("slow clock", "sealed", { time: rfc3339(mined - 900) });
    keeper.wholeRun("postdated", "sealed", { time: rfc3339(now + 2 * HOUR) });
    keeper.wholeRun("unreadable", "abandoned", { time: "soon" });
    await anchor(keeper);

    const period = { from: mined + 60, to: mined + 120 };
    const report = await expect("proven", { log: keeper.logFile(), ...period });
    assert.deepEqual(report.misdated_runs, ["backdated", "postdated", "unreadable"]);
    assert.deepEqual(
      [report.runs, report.open_runs, report.abandoned_runs],
      [4, ["lingering"], ["unreadable"]],
    );

    const from = now + 60;
    keeper.step("lingering", "sealed");
    const pending = await expect("pending not_anchored", { log: keeper.logFile(), from });
    assert.match(pending.message, /lingering/);
  },
);

test("a keeper cannot hide a run by registering the log again", withBinary, async () => {
  const keeper = newKeeper("generations");
  const rewritten = keeper.twin();
  keeper.wholeRun("unwelcome");
  await anchor(keeper);
  keeper.addStamp();
  await anchor(keeper, 1);
  assert.deepEqual(statesOf(await expect("proven", { log: keeper.logFile() })), ["included", "audited"]);

  for (let round = 0; round < 5; round++) rewritten.addStamp();
  const logIds = [logIdFor(rewritten, await anchor(rewritten, 3))];
  const report = await expect("unchecked log_incomplete", { log: rewritten.logFile() });
  assert.deepEqual(statesOf(report), ["lost", "lost", "not_found", "audited"]);
  await expect("proven", { log: rewritten.logFile(), logIds });
});

test("a member's audit rests on the hub's log only as far as the chain confirms it", withBinary, async () => {
  const hub = newKeeper("hub");
  const member = newKeeper("member");
  member.wholeRun("welcome");
  member.sendHead(hub);
  const first = await anchor(hub);
  const logIds = [memberLogId(logIdFor(hub, first), member.origin, 0)];
  const short = member.logFile();
  const shortHub = hub.logFile();
  const forgedHub = hub.twin();
  const rewritten = member.twin();
  member.now = now;
  member.wholeRun("unwelcome");
  member.sendHead(hub);
  const last = await anchor(hub);
  const log = member.logFile();
  const hubs = [hub.logFile()];

  assert.ok(!gapsOf(await expect("proven", { log, hubs, logIds })).includes("only_history"));
  await expect("unchecked log_incomplete", { log, logIds });
  await expect("unchecked log_incomplete", { log: short, hubs, logIds });
  await expect("unchecked log_incomplete", { log: short, hubs: [shortHub], logIds });
  await expect("unchecked log_incomplete", { log: short, hubs: [shortHub, ...hubs, shortHub], logIds });
  await expect("malformed", { log, hubs: ["not a log"], logIds });

  // The hub signs a log without the second head. Its only anchor is made up, and claims a time that is not final.
  forgedHub.addStamp();
  forgedHub.addStamp();
  const madeUp = { size: forgedHub.leaves.length, root: plainRoot(forgedHub.leaves), time: now + 400 * DAY };
  forgedHub.anchors.push({ ...last, ...madeUp });
  await expect("unchecked log_incomplete", { log: short, hubs: [forgedHub.logFile()], logIds });

  rewritten.addStamp();
  rewritten.addStamp();
  await expect("invalid log_forked", { log: rewritten.logFile(), hubs, logIds });
  rewritten.sendHead(hub);
  await expect("invalid head_conflict", { log: hub.logFile() });
});

test("a hub that goes on as its next generation leaves its members' audits whole", withBinary, async () => {
  const hub = newKeeper("moving hub");
  const member = newKeeper("its member");
  for (const generation of [0, 1]) {
    member.addStamp();
    member.sendHead(hub);
    await anchor(hub, generation);
  }
  const report = await expect("proven", { log: member.logFile(), hubs: [hub.logFile()] });
  assert.deepEqual(statesOf(report), ["included", "audited"]);
});
