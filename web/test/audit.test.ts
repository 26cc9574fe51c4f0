/** The audit by itself: frozen answers, its options, its reading of large files, and its use of endpoints. */
import assert from "node:assert/strict";
import { openAsBlob, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { isConsistent } from "../src/audit/consistency.js";
import { audit, type AuditOptions, auditPack, type AuditReport } from "../src/index.js";
import { Anvil, logIdFor } from "./support/anvil.js";
import { auditCase, bytesOf } from "./support/audit/compare.js";
import { HOUR, Keeper, START } from "./support/audit/keeper.js";
import { anchorAt, startChain } from "./support/audit/world.js";
import { inRepository, readJson } from "./support/environment.js";
import { summary } from "./support/outcome.js";
import { plainConsistency, plainRoot } from "./support/plain-tree.js";
import { Random } from "./support/random.js";
import { serve } from "./support/server.js";

test("each frozen log file gets its verdict", async () => {
  let count = 0;
  for (const folder of ["peaklog-v1", "peaklog-hub"]) {
    const known = readJson(inRepository("tests/vectors", `${folder}.json`)) as {
      origin?: string;
      files: Record<string, { verdict: string; code?: string; origin?: string }>;
    };
    for (const [name, { verdict, code = null, origin = known.origin }] of Object.entries(known.files)) {
      if (!name.endsWith(".peaklog.jsonl")) continue;
      const log = await openAsBlob(inRepository("tests/vectors", folder, name));
      assert.equal(summary(await audit(log, { origin, noTime: true })), summary({ verdict, code }), name);
      count++;
    }
  }
  assert.ok(count >= 8);
});

/** Offline, 0.1.0 took an anchor that was mined after `--to` for the end of the period. The changelog has this too. */
const CORRECTED = { verdict: "unchecked", code: "log_incomplete", time: null, chain_id: null };

/** `now`, with only the fields that `then` has: a report may have gained some. */
function narrowed(now: unknown, then: unknown): unknown {
  if (Array.isArray(now) && Array.isArray(then)) return now.map((item, at) => narrowed(item, then[at]));
  if (typeof now !== "object" || typeof then !== "object" || !now || !then) return now;
  const fields = Object.entries(then).map(([name, old]) => [
    name,
    // The command's JSON also has the fields of a receipt's report, which are empty for an audit.
    narrowed(Reflect.get(now, name) ?? (name === "matched_content" ? [] : null), old),
  ]);
  return Object.fromEntries(fields);
}

test("every release's log file and pack get the answers that the release gave, on its chain and offline", async () => {
  const folders = readdirSync(inRepository("tests/releases"), { withFileTypes: true });
  for (const { name: release } of folders.filter((entry) => entry.isDirectory())) {
    const read = (name: string): Buffer => readFileSync(inRepository("tests/releases", release, name));
    const linesOf = (name: string): unknown[] =>
      read(name)
        .toString()
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line) as unknown);

    const [genesis, ...blocks] = linesOf("chain.jsonl") as { time: number; transactions: string[] }[];
    const chain = await Anvil.startEmpty(31_337, ["--no-mining", "--timestamp", String(genesis?.time)]);
    for (const { time, transactions } of blocks) {
      for (const transaction of transactions) await chain.call("eth_sendRawTransaction", transaction);
      await chain.call("evm_mine", time);
    }

    const log = read("log.peaklog.jsonl");
    const answers = linesOf("answers.jsonl") as { args: string[]; answer: AuditReport }[];
    const asked = answers.filter(({ args }) => args[0] === "audit" && args[1] === "log.peaklog.jsonl");
    assert.equal(asked.length, 2);
    for (const { args, answer } of asked) {
      const after = (flag: string): string => args[args.indexOf(flag) + 1] ?? "";
      const block = { chainId: Number(after("--chain-id")), hash: after("--block-hash") };
      const options = args.includes("--log-id")
        ? { logIds: [after("--log-id")], rpcUrls: [chain.url] }
        : { origin: after("--origin"), to: after("--to"), block };
      const expected = release === "0.1.0" && "block" in options ? { ...answer, ...CORRECTED } : answer;
      assert.deepEqual(narrowed(await audit(log, options), answer), expected, args.join(" "));
    }

    const archived = readdirSync(inRepository("tests/releases", release, "archive/runs"));
    const names = ["open.peak.jsonl", ...archived.map((name) => `archive/runs/${name}`)];
    const runFiles = names.map((name) => [name, read(name)] as const);
    // No file was kept of the day's run, which was still open.
    const { code, missing_runs } = await audit(log, { rpcUrls: [chain.url], runFiles });
    assert.equal(code, "run_missing");
    assert.match(missing_runs.join(), /^day-[\d-]+$/);

    // Release 0.1.0 had no packs.
    if (release === "0.1.0") continue;
    const packed = readdirSync(inRepository("tests/releases", release, "pack"), {
      recursive: true,
      encoding: "utf8",
    });
    const pack = packed
      .filter((name) => name !== "runs")
      .map((name) => [name, read(`pack/${name}`)] as const);
    const frozen = answers.find(({ args }) => args.join(" ") === "audit pack")?.answer;
    assert.equal(frozen?.verdict, "proven");
    assert.deepEqual(narrowed(await auditPack(pack, { rpcUrls: [chain.url] }), frozen), frozen);
  }
});

test("a consistency proof holds between any two small trees, and fails with any change", () => {
  const random = new Random("consistency");
  const leaves = random.times(13, () => random.hex());
  const heads = leaves.map((_, at) => ({ size: at + 1, root: plainRoot(leaves.slice(0, at + 1)) }));
  for (const later of heads) {
    for (const earlier of heads.slice(0, later.size)) {
      const proof = plainConsistency(earlier.size, leaves.slice(0, later.size));
      assert.ok(isConsistent("keccak256", earlier, later, proof));
      const other = random.hex();
      const wrongProofs = [
        [...proof, other],
        ...proof.flatMap((_, at) => [proof.with(at, other), proof.toSpliced(at, 1)]),
      ];
      for (const wrong of wrongProofs) assert.ok(!isConsistent("keccak256", earlier, later, wrong));
      assert.ok(!isConsistent("keccak256", { ...earlier, root: other }, later, proof));
      assert.ok(!isConsistent("keccak256", earlier, { ...later, root: other }, proof));
      assert.ok(!isConsistent("keccak256", { ...earlier, size: 0 }, later, proof));
      assert.equal(isConsistent("keccak256", later, earlier, proof), earlier === later);
    }
  }
});

test("a wrong option is refused, and never passes for no option", async () => {
  const keeper = new Keeper("options");
  keeper.wholeRun("a");
  const log = bytesOf(keeper.logFile());
  const pinned = { origin: keeper.origin, noTime: true };
  const wrong = [
    { logId: keeper.origin },
    { file: log },
    { from: "March" },
    { from: "2026" },
    { to: "" },
    { to: null },
    { to: new Date(NaN) },
    { to: START * 1000 },
    { from: START, to: START },
    { runFiles: { "a.peak.jsonl": log } },
    { runFiles: ["a.peak.jsonl"] },
    { hubs: [log] },
    { hubs: log },
  ];
  for (const option of wrong) {
    assert.equal(
      summary(await audit(log, { ...pinned, ...option } as AuditOptions)),
      "malformed",
      Object.keys(option)[0],
    );
  }
  assert.equal(summary(await audit("log.peaklog.jsonl" as never, pinned)), "malformed");
  assert.equal(summary(await auditPack([], { ...pinned, runFiles: [] } as AuditOptions)), "malformed");

  const runsBefore = async (to: AuditOptions["to"]): Promise<number> =>
    (await audit(log, { ...pinned, to })).runs;
  for (const to of ["2026-03-01", " 2026-03-01 00:00 UTC", "2026-03-01T01:00+01:00", String(START), START]) {
    assert.equal(await runsBefore(to), 0);
  }
  for (const to of ["2026-03-01T00:00:00.001Z", new Date(START * 1000 + 1)])
    assert.equal(await runsBefore(to), 1);
});

test("a log is read in pieces, with news on the way, and can be stopped", async (t) => {
  const keeper = new Keeper("pieces");
  const padding = "x".repeat(100_000);
  for (let at = 0; at < 40; at++) keeper.addStamp();
  const bytes = bytesOf(keeper.logFile().map((line) => ({ ...line, padding })));
  const log = new Blob([bytes.toString()]);
  const slices = t.mock.method(log, "slice");
  let clock = 0;
  t.mock.method(Date, "now", () => (clock += 100));

  const shares: number[] = [];
  const pinned = { origin: keeper.origin, noTime: true };
  const report = await audit(log, { ...pinned, onProgress: ({ share }) => void shares.push(share) });
  assert.equal(summary(report), "intact");
  assert.ok(shares.length > 40 && shares.every((share, at) => share >= (shares[at - 1] ?? 0) && share <= 1));
  assert.equal(slices.mock.callCount(), Math.ceil(bytes.length / 2 ** 20));

  slices.mock.resetCalls();
  await assert.rejects(
    audit(log, { ...pinned, onProgress: () => Promise.reject(new Error("enough")) }),
    /enough/,
  );
  assert.equal(slices.mock.callCount(), 1);
});

test("many anchors are read at fresh blocks, and from a second endpoint when the first fails", async () => {
  const chain = await startChain(1);
  const keeper = new Keeper("endpoints");
  keeper.addStamp();
  const anchor = await anchorAt(chain, keeper, START + HOUR);
  await chain.finalize();
  const log = keeper
    .logFile()
    .flatMap((line) => (line.anchor ? Array.from({ length: 65 }, () => line) : [line]));

  const asked: string[] = [];
  const relay = (refused: string): Promise<string> =>
    serve(async (body, response) => {
      const { method, params } = JSON.parse(body) as { method: string; params: unknown[] };
      asked.push([method, ...params].join(" "));
      if (method === refused) response.writeHead(500).end();
      else response.end(JSON.stringify({ result: await chain.call(method, ...params) }));
    });
  const [broken, sound] = [`${await relay("eth_getStorageAt")}/secret`, await relay("")];
  const logIds = [logIdFor(keeper, anchor)];

  assert.equal(summary(await auditCase({ log, logIds, rpcUrls: [broken, sound] })), "proven");
  assert.equal(asked.filter((call) => call.startsWith("eth_getBlockByNumber finalized")).length, 2);
  const failed = await auditCase({ log, logIds, rpcUrls: [broken] });
  assert.equal(summary(failed), "unchecked chain_unreachable");
  assert.doesNotMatch(JSON.stringify(failed), /secret|127\.0\.0\.1/);
});
