/** The format's own frozen answers. */
import assert from "node:assert/strict";
import { createReadStream, openAsBlob, readFileSync } from "node:fs";
import { test } from "node:test";
import { bigEndian, hash, type Hex } from "../src/bytes.js";
import { holdsTime, logIdOf, slotOf } from "../src/chain/registry.js";
import { verify, type VerifyOptions } from "../src/index.js";
import { Peaks, rootFromPath } from "../src/tree.js";
import { inRepository, readJson } from "./support/environment.js";
import { summary } from "./support/outcome.js";

const known = readJson(inRepository("tests/vectors/peaklog-v1.json")) as {
  origin: Hex;
  files: Record<string, { verdict: string; code?: string }>;
  tree: { roots: Record<string, Hex>; inclusion: { index: number; size: number; path: Hex[] }[] };
  stamped: Record<"text" | "document" | "canonical", string>;
  disclosed: { file: string; input: string; output: unknown };
  registry: Record<"registry" | "creator" | "log_id" | "root" | "slot" | "value", Hex> &
    Record<"chain_id" | "generation" | "size" | "time", number>;
};
const pathOf = (name: string): string => inRepository("tests/vectors/peaklog-v1", name);
const pinned = { origin: known.origin, noTime: true };
const check = async (name: string, options?: VerifyOptions): Promise<string> =>
  summary(await verify(readFileSync(pathOf(name)), { ...pinned, ...options }));

test("each frozen receipt and run file gets its verdict, from memory, a Blob or a stream", async () => {
  const files = Object.entries(known.files).filter(([name]) => !name.endsWith(".peaklog.jsonl"));
  assert.ok(files.length >= 26);
  for (const [name, { verdict, code = null }] of files) {
    const path = pathOf(name);
    for (const source of [
      readFileSync(path),
      await openAsBlob(path),
      createReadStream(path, { highWaterMark: 97 }),
    ]) {
      assert.equal(summary(await verify(source, pinned)), summary({ verdict, code }), name);
    }
  }
});

test("a log file is sent to the audit command", async () => {
  const report = await verify(readFileSync(pathOf("log.peaklog.jsonl")));
  assert.equal(summary(report), "malformed");
  assert.match(report.message, /peaklog audit/);
});

test("a stamp matches its file and no other", async () => {
  const { text, document, canonical } = known.stamped;
  for (const kind of ["blake3", "sha256", "keccak256"]) {
    const name = `stamp-${kind}.peak.json`;
    assert.equal(await check(name, { file: Buffer.from(text) }), "intact");
    for (const other of ["", `\uFEFF${text}`, text.replace("\n", "\r\n")]) {
      assert.equal(await check(name, { file: Buffer.from(other) }), "invalid digest_mismatch");
    }
  }
  for (const file of [
    Buffer.from(document),
    Buffer.from(canonical),
    Buffer.from(`\uFEFF${document}`, "utf16le"),
  ]) {
    assert.equal(await check("stamp-json.peak.json", { file }), "intact");
  }
  assert.equal(await check("stamp-json.peak.json", { file: Buffer.from("{}") }), "invalid digest_mismatch");
  assert.equal(await check("stamp-json.peak.json", { file: Buffer.from("{") }), "malformed");
});

test("disclosed content opens its commitment", async () => {
  const { file, input, output } = known.disclosed;
  assert.equal(await check(file, { content: { input, output: JSON.stringify(output, null, 2) } }), "intact");
  assert.equal(await check(file, { content: { input: `${input} ` } }), "invalid content_mismatch");
  assert.equal(await check(file, { content: { output: "not JSON" } }), "invalid content_mismatch");
  assert.equal(await check(file, { content: { private: { input } } }), "malformed");
  assert.equal(await check("run.peak.jsonl", { content: { input } }), "malformed");
});

test("roots and paths", () => {
  const leaf = (index: number): Hex => hash("blake3", bigEndian(index, 8));
  const peaks = new Peaks("keccak256");
  const roots = Array.from({ length: 1000 }, (_, index) => {
    peaks.push(leaf(index));
    return peaks.root();
  });
  for (const [size, root] of Object.entries(known.tree.roots)) assert.equal(roots[Number(size) - 1], root);
  for (const proof of known.tree.inclusion) {
    assert.equal(rootFromPath("keccak256", leaf(proof.index), proof), roots[proof.size - 1]);
  }
});

test("the log id and the storage slot", () => {
  const { chain_id: chainId, log_id, size, root, slot, value, time } = known.registry;
  assert.equal(logIdOf({ ...known.registry, chainId }, known.origin), log_id);
  assert.equal(slotOf(log_id, size, root), slot);
  assert.ok(holdsTime(BigInt(value), time));
  assert.ok(!holdsTime(BigInt(value), time + 1));
});
