/** The tarball, as someone who installs it meets it. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import manifest from "../package.json" with { type: "json" };
import { Anvil, logIdFor } from "./support/anvil.js";
import { writeFolder } from "./support/audit/compare.js";
import { Keeper } from "./support/audit/keeper.js";
import { stampWithBinary } from "./support/binary.js";
import { inRepository, needsPeaklog, scratchFolder } from "./support/environment.js";
import { TestLog } from "./support/log.js";
import { startNode } from "./support/node.js";

const project = scratchFolder();
const run = (cwd: string, command: string, args: string[], env = {}): string =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe", env: { ...process.env, ...env } });

/** Unpacks the tarball beside its declared dependencies and nothing else, with no network. */
function install(): void {
  run(inRepository("web"), "npm", ["pack", "--pack-destination", project]);
  const home = join(project, "node_modules/peaklog");
  mkdirSync(home, { recursive: true });
  run(project, "tar", ["xzf", `peaklog-${manifest.version}.tgz`, "--strip-components=1", "-C", home]);
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"]) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(inRepository("web/node_modules", name), link);
  }
}

test("the packed package has types, and runs the README's examples", async (t) => {
  install();
  const readme = readFileSync(inRepository("web/README.md"), "utf8");
  const [example = "", recording = "", auditing = ""] = readme.match(/(?<=```js\n)[^]*?(?=```)/g) ?? [];
  for (const name of ["recording.mjs", "recording.mts"]) writeFileSync(join(project, name), recording);
  for (const name of ["auditing.mjs", "auditing.mts"]) writeFileSync(join(project, name), auditing);
  writeFileSync(join(project, "example.mjs"), example);
  const misuse = '// @ts-expect-error: not a verdict\nexport const wrong = report.verdict === "fine";';
  writeFileSync(join(project, "typed.mts"), `${example}\n${misuse}`);
  const flags =
    "--strict --noEmit --module nodenext --lib es2023 --types node typed.mts recording.mts auditing.mts".split(
      " ",
    );
  run(project, process.execPath, [inRepository("web/node_modules/typescript/bin/tsc"), ...flags]);

  const [chain, log] = [await Anvil.start(), new TestLog("package")];
  const entry = log.stamp(Buffer.from("report"));
  const { time } = await chain.anchor(log);
  writeFileSync(join(project, "report.pdf"), "report");
  writeFileSync(join(project, "report.pdf.peak.json"), JSON.stringify(log.receipt(entry)));
  const env = { ETH_RPC_URL: chain.url, EXPECTED_ORIGIN: log.origin };
  assert.match(run(project, process.execPath, ["example.mjs"], env), new RegExp(`^existed by ${time}\n`));
  writeFileSync(join(project, "report.pdf"), "Report");
  assert.throws(() => run(project, process.execPath, ["example.mjs"], env), /digest_mismatch/);

  const keeper = new Keeper("audited package");
  keeper.wholeRun("fix-42");
  const logId = logIdFor(keeper, await chain.anchor(keeper));
  writeFolder(project, { "acme.peaklog.jsonl": keeper.logFile() });
  writeFolder(join(project, "runs"), keeper.runFiles());
  const audited = run(project, process.execPath, ["auditing.mjs"], { ...env, EXPECTED_LOG_ID: logId });
  assert.equal(audited, "runs: 1, open: 0, misdated: 0\n");

  const listExports = [
    "--input-type=module",
    "-e",
    'console.log(Object.keys(await import("peaklog")).join())',
  ];
  assert.equal(run(project, process.execPath, listExports), "Client,ClientError,audit,auditPack,verify\n");

  await t.test("on a node", needsPeaklog(), async () => {
    const node = await startNode();
    const settings = { PEAKLOG_NODE: node.url, PEAKLOG_TOKEN: node.tokens.write };
    assert.match(run(project, process.execPath, ["recording.mjs"], settings), /^\S+ sealed\n$/);
    assert.equal(readFileSync(join(project, "report.txt"), "utf8"), "All is well.");
  });

  await t.test("on a receipt from the peaklog binary", needsPeaklog(), async () => {
    rmSync(join(project, "report.pdf.peak.json"));
    const origin = await stampWithBinary(project, chain);
    assert.match(
      run(project, process.execPath, ["example.mjs"], { ...env, EXPECTED_ORIGIN: origin }),
      /^existed by \d+\n/,
    );
  });
});
