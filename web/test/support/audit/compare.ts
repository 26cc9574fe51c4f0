/** Gives one audit to both verifiers. */
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { audit, type AuditOptions, type AuditReport } from "../../../src/index.js";
import type { Json } from "../../../src/json.js";
import { flagsFor, peaklog } from "../binary.js";
import { jsonLines } from "../log.js";
import { rfc3339 } from "./keeper.js";

/** A file's bytes, its text, or its lines. */
export type Contents = Uint8Array | string | Json[];

export interface Case extends Omit<AuditOptions, "runFiles" | "hubs" | "from" | "to"> {
  log: Contents;
  runFiles?: Record<string, Contents> | undefined;
  hubs?: Contents[] | undefined;
  from?: number | string | undefined;
  to?: number | string | undefined;
}

export const bytesOf = (contents: Contents): Buffer =>
  Buffer.from(Array.isArray(contents) ? jsonLines(contents) : contents);

/** All of a report but its wording. Gaps count as often as they are listed. */
export function factsOf(report: AuditReport): Record<string, unknown> {
  const wordless = JSON.parse(JSON.stringify(report), (key, value: unknown) =>
    ["message", "hint", "bound", "matched_content"].includes(key) ? undefined : value,
  ) as Record<string, unknown>;
  // The command also prints `index`, `bound` and `matched_content`, which only a receipt fills.
  return { ...wordless, index: null, not_checked: report.not_checked.map(({ code }) => code).sort() };
}

export function writeFolder(folder: string, files: Record<string, Contents>): void {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytesOf(contents));
  }
}

export function periodFlags(bounds: Pick<Case, "from" | "to">): string[] {
  return (["from", "to"] as const).flatMap((name) => {
    const bound = bounds[name];
    return bound === undefined ? [] : `--${name}=${typeof bound === "number" ? rfc3339(bound) : bound}`;
  });
}

export function auditCase({ log, runFiles, hubs = [], ...options }: Case): Promise<AuditReport> {
  const named = runFiles && Object.keys(runFiles).sort();
  return audit(bytesOf(log), {
    ...options,
    runFiles: named?.map((name) => [name, bytesOf(runFiles?.[name] ?? "")] as const),
    hubs: hubs.map(bytesOf),
  });
}

/** Returns the report on which the two agree. If they differ, the files are kept, and named in the failure. */
export async function auditWithBoth(given: Case): Promise<AuditReport> {
  const { log, runFiles, hubs = [], from, to, ...trust } = given;
  const folder = mkdtempSync(join(tmpdir(), "peaklog-audit-"));
  const hubFiles = Object.fromEntries(hubs.map((hub, at) => [`hub${at}`, hub]));
  writeFolder(folder, { log, ...hubFiles });
  mkdirSync(join(folder, "runs"));
  writeFolder(join(folder, "runs"), runFiles ?? {});
  const flags = [
    ...flagsFor(trust),
    ...periodFlags({ from, to }),
    ...Object.keys(hubFiles).map((name) => `--hub=${name}`),
    ...(runFiles ? ["--runs=runs"] : []),
  ];

  const [ours, { stdout, stderr }] = await Promise.all([
    auditCase(given),
    peaklog(folder, ["audit", "log", "--json", ...flags]),
  ]);
  const theirs = JSON.parse(stdout || "{}") as AuditReport;
  const where = `in ${folder}, with [${flags.join(" ")}]`;
  assert.ok("anchors" in theirs, `no report ${where}: ${stdout}${stderr}`);
  try {
    assert.deepEqual(factsOf(ours), factsOf(theirs));
  } catch (error) {
    assert.fail(
      `the two differ ${where}\nTypeScript: ${ours.message}\nRust: ${theirs.message}\n${String(error)}`,
    );
  }
  rmSync(folder, { recursive: true });
  return ours;
}
