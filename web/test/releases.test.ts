/** The receipts and run files that each release wrote, against the answers that it gave offline. */
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import manifest from "../package.json" with { type: "json" };
import { type Report, verify } from "../src/index.js";
import { inRepository } from "./support/environment.js";

const folders = readdirSync(inRepository("tests/releases"), { withFileTypes: true });
const releases = folders.filter((entry) => entry.isDirectory()).map(({ name }) => name);
const facts = ({ verdict, code, time, no_later_than, chain_id }: Report): unknown[] => [
  verdict,
  code,
  time,
  no_later_than,
  chain_id,
];

test("every release's evidence gets the same verdict and time today", async () => {
  assert.ok(releases.includes(manifest.version));
  for (const release of releases) {
    const place = (name: string): string => inRepository("tests/releases", release, name);
    const lines = readFileSync(place("answers.jsonl"), "utf8").trim().split("\n");
    const asked = lines
      .map((line) => JSON.parse(line) as { args: string[]; answer: Report })
      .filter(({ args }) => args[0] === "verify" && args.includes("--block-hash"));
    assert.ok(asked.length >= 12);

    for (const { args, answer } of asked) {
      const after = (word: string): string => args[args.indexOf(word) + 1] ?? "";
      const path = place(after("verify"));
      const isStamped = existsSync(`${path}.peak.json`);
      const report = await verify(readFileSync(isStamped ? `${path}.peak.json` : path), {
        file: isStamped ? readFileSync(path) : undefined,
        content: args.includes("--input") ? { input: readFileSync(place(after("--input"))) } : undefined,
        origin: after("--origin"),
        block: { chainId: Number(after("--chain-id")), hash: after("--block-hash") },
      });
      assert.deepEqual(facts(report), facts(answer), `${release}: ${args.join(" ")}`);
    }
  }
});
