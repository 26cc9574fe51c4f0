/** What the tests take from outside this folder. */
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after } from "node:test";

export const inRepository = (...path: string[]): string => resolve(import.meta.dirname, "../../..", ...path);

export const readJson = (path: string): unknown => JSON.parse(readFileSync(path, "utf8"));

/** Test options that skip, with the reason, when something is missing. In CI that is a failure. */
export function needs(present: unknown, reason: string): { skip: string | false } {
  assert.ok(Boolean(present) || process.env.CI !== "true", reason);
  return { skip: present ? false : reason };
}

const vectors = process.env.PEAKLOG_VECTORS;

/** Other projects' vectors are not in the repository, so these tests skip without them even in CI. */
export const needsVectors = { skip: vectors ? false : "PEAKLOG_VECTORS is not set" };
export const vectorPath = (...path: string[]): string => join(vectors ?? "", ...path);

export const PEAKLOG = resolve(process.env.PEAKLOG_BIN ?? inRepository("target/debug/peaklog"));
export const needsPeaklog = (): { skip: string | false } =>
  needs(existsSync(PEAKLOG), "no peaklog binary: run `cargo build`, or set PEAKLOG_BIN");

export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** A folder that is removed when the calling test or file ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "peaklog-web-"));
  after(() => {
    rmSync(folder, { recursive: true, force: true });
  });
  return folder;
}
