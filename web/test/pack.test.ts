/** Both verifiers must find the same parts in a pack, and audit the same period. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { auditPack, type PackReport } from "../src/index.js";
import { Anvil } from "./support/anvil.js";
import { bytesOf, type Case, factsOf, periodFlags } from "./support/audit/compare.js";
import {
  filesIn,
  folderOf,
  manifestOf,
  MARCH,
  type PackFiles,
  recordMarch,
  renamed,
  without,
} from "./support/audit/packs.js";
import { startChain } from "./support/audit/world.js";
import { flagsFor, peaklog } from "./support/binary.js";
import { needsPeaklog, scratchFolder } from "./support/environment.js";
import { startNode } from "./support/node.js";
import { summary } from "./support/outcome.js";

const withBinary = needsPeaklog();
type Options = Omit<Case, "log" | "runFiles" | "hubs">;

async function expect(outcome: string, folder: string, options: Options): Promise<PackReport> {
  const ours = await auditPack(filesIn(folder), options);
  assert.equal(summary(ours), outcome, ours.message);
  const flags = [...flagsFor(options), ...periodFlags(options)];
  const { status, stdout } = await peaklog(folder, ["audit", ".", "--json", ...flags]);
  // The command answers with a usage error, not a report, if the folder is no pack.
  if (ours.period === null) assert.equal(status, ours.verdict === null ? 2 : 4, stdout);
  else assert.deepEqual(factsOf(ours), factsOf(JSON.parse(stdout) as PackReport));
  return ours;
}

test("a pack as people pass it on, and as a keeper could doctor it", withBinary, async () => {
  const chain = await startChain(1);
  const { logId, pack } = await recordMarch(chain);
  const trust = { rpcUrls: [chain.url], logIds: [logId] };
  const check = (outcome: string, files: PackFiles, period: Options = {}): Promise<PackReport> =>
    expect(outcome, folderOf(files), { ...trust, ...period });
  const claiming = (manifest: string | Buffer): PackFiles => ({ ...pack, "peaklog-pack.json": manifest });
  const appleDouble = Uint8Array.of(0, 5, 22, 7, 0);
  const log = bytesOf(pack["log.peaklog.jsonl"] ?? "");

  const report = await check("proven", pack);
  assert.deepEqual([report.period, report.claimed_period, report.runs], [MARCH, MARCH, 6]);
  await check(
    "proven",
    renamed(pack, (path) => `a/b/c/${path.toUpperCase()}`),
  );
  await check("proven", { ...pack, "._log.peaklog.jsonl": appleDouble, "runs/._a.peak.jsonl": appleDouble });
  await check(
    "proven",
    claiming(Buffer.from(`\ufeff${manifestOf({ ...MARCH, from: null, more: 1 })}\r\n`, "utf16le")),
  );
  const narrower = await check("proven", pack, { from: "2026-03-20" });
  assert.deepEqual([narrower.period?.from, narrower.runs], ["2026-03-20T00:00:00Z", 3]);

  await check("invalid run_missing", pack, { to: "2026-05-01" });
  await check(
    "invalid run_missing",
    without(pack, ...Object.keys(pack).filter((path) => path.startsWith("runs/"))),
  );
  await check(
    "invalid run_missing",
    renamed(pack, (path) => (path.startsWith("runs/") ? path : `inner/${path}`)),
  );
  await check("malformed", { ...pack, "runs/._a.peak.jsonl": "Not of macOS." });

  await check("malformed", pack, { from: "2026-04-01" });
  await check("malformed", without(pack, "peaklog-pack.json"));
  await check("malformed", without(pack, "log.peaklog.jsonl"));
  await check("malformed", { ...pack, "other.peaklog.jsonl": log });
  await check(
    "malformed",
    renamed(pack, (path) => `a/b/c/d/${path}`),
  );
  await check("malformed", {
    ...renamed(pack, (path) => `a/${path}`),
    ...renamed(pack, (path) => `b/${path}`),
  });
  for (const period of [
    {},
    { to: "2026-04-01" },
    { to: "2026-03-31T23:59:60Z" },
    { from: MARCH.to, to: MARCH.to },
  ]) {
    await check("malformed", claiming(manifestOf(period)));
  }
  await check("unchecked unsupported_version", claiming(manifestOf({ format: "peaklog-pack/2" })));
});

for (const tenant of [undefined, "acme"]) {
  test(
    `the pack that the command writes for ${tenant ? "a tenant" : "a log"} passes, also once it has grown`,
    withBinary,
    async () => {
      const chain = await Anvil.start(31_337, ["--block-time", "1", "--mixed-mining"]);
      const node = await startNode(chain, tenant);
      const folder = join(scratchFolder(), "pack");
      for (const line of [
        "run open --id a:1",
        "run seal a:1",
        "run open --id b",
        `export --pack ${folder} --timeout 2m`,
      ]) {
        await node.command(line);
      }
      const report = await expect("proven", folder, { rpcUrls: [chain.url], origin: node.origin });
      assert.deepEqual([report.runs, report.open_runs], [2, ["b"]]);

      await node.command("run seal b");
      // Making another pack waits until the log has later anchors.
      await node.command(`export --pack ${folder}-2 --timeout 2m`);
      const logIds = report.anchors.slice(0, 1).map(({ log_id }) => log_id);
      const later = await expect("proven", folder, { rpcUrls: [chain.url], logIds });
      assert.ok(later.not_checked.some(({ code }) => code === "completeness"));
      await node.stop();
    },
  );
}
