// @ts-check
// Removes each check in the contracts once, in a copy of the project, and fails unless a test notices.
// Run it through `script/assure-contracts mutation`, which puts forge on PATH.
// With source files as arguments, it mutates only those.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** @typedef {{ at: number, from: string, to: string }} Mutant */

/** Each source file, and the tests that must catch its mutants. */
const TESTS = {
  "contracts/src/AnchorRegistry.sol": "registry/{Anchoring,Roles,Times}.t.sol",
  "contracts/src/Blake3.sol": "libraries/Blake3.t.sol",
  "contracts/src/Entries.sol": "registry/Times.t.sol",
  "contracts/src/Mmr.sol": "libraries/{Mmr,PublicBreaks,Assembly}.t.sol",
  "contracts/src/ProofsLib.sol": "proofs/{Bound,Via}.t.sol",
  "contracts/examples/DeliveryEscrow.sol": "examples/*.t.sol",
};

/**
 * What counts as a check, and the text that disables it.
 * @type {[RegExp, string][]}
 */
const RULES = [
  // Each condition of a guard.
  [/(?<=if \(|\|\| )[^|;{\n]+?(?=( \|\|[^;\n]*)?\) (revert|return)\b)/g, "false"],
  // Each condition of a verdict.
  [/(?<=return |&& )[^&;\n]+(?= &&)|(?<=&& )[^&;\n]+(?=;)/g, "true"],
  [/(?<=fits := ).+/g, "1"],
  [/(?<=if \()fits(?=\))/g, "true"],
  // Each use of a guarded look-up, which falls to the next weaker one.
  [/_owned\(logId\)/g, "_active(logId)"],
  [/_active\(logId\)/g, "_existing(logId)"],
  [/_existing\(logId\)/g, "_logs[logId]"],
  // Each call of a function that only checks.
  [/(?<=^ +)_require\w+\(.*\);/gm, ""],
  // Each binding of a stamp to its origin.
  [/Entries\.boundSalt\(.*\)/g, "nonce"],
  // Each write that a later check depends on.
  [/delete log\.pendingOwner;|log\.retired = true;|settled = true;/g, ""],
];

/**
 * @param {string} source
 * @returns {Mutant[]}
 */
function mutants(source) {
  return RULES.flatMap(([pattern, to]) =>
    [...source.matchAll(pattern)].map((match) => ({ at: match.index, from: match[0], to })),
  ).sort((a, b) => a.at - b.at);
}

/**
 * Code that does not compile is an error, never a caught mutant.
 * @param {string} project
 * @param {string} tests
 * @returns {boolean}
 */
function passes(project, tests) {
  const args = ["test", "--fail-fast", "--use", resolve("script/solc.mjs"), "--match-path", `contracts/test/${tests}`];
  const env = { ...process.env, FOUNDRY_OPTIMIZER: "false" };
  const run = spawnSync("forge", args, { cwd: project, env, encoding: "utf8" });
  // A failure that forge remembers would be replayed against the next mutant.
  rmSync(join(project, "cache/fuzz"), { recursive: true, force: true });
  if (run.status === 0 && run.stdout.includes("[PASS]")) return true;
  if (run.stdout?.includes("[FAIL")) return false;
  throw new Error(`forge ran no tests:\n${run.error ?? run.stderr + run.stdout}`);
}

const chosen = process.argv.slice(2);
const unknown = chosen.find((file) => !Object.hasOwn(TESTS, file));
if (unknown !== undefined) throw new Error(`${unknown} is not one of ${Object.keys(TESTS).join(", ")}`);

const project = mkdtempSync(join(tmpdir(), "peaklog-mutants-"));
let total = 0;
let survivors = 0;
try {
  for (const path of ["foundry.toml", "contracts/src", "contracts/test", "contracts/examples"]) {
    cpSync(path, join(project, path), { recursive: true });
  }
  for (const [file, tests] of Object.entries(TESTS)) {
    if (chosen.length > 0 && !chosen.includes(file)) continue;
    if (!passes(project, tests)) throw new Error(`${tests} fails before any mutation`);
    const source = readFileSync(file, "utf8");
    for (const { at, from, to } of mutants(source)) {
      writeFileSync(join(project, file), source.slice(0, at) + to + source.slice(at + from.length));
      const survived = passes(project, tests);
      const line = source.slice(0, at).split("\n").length;
      console.log(`${survived ? "SURVIVED" : "caught  "} ${file}:${line}  ${from}  ->  ${to || "(removed)"}`);
      total += 1;
      survivors += Number(survived);
    }
    writeFileSync(join(project, file), source);
  }
} finally {
  rmSync(project, { recursive: true });
}
console.log(`${total - survivors} of ${total} mutants caught`);
process.exitCode = survivors === 0 && total > 0 ? 0 : 1;
