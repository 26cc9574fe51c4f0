import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

/** Compares with `tests/snapshots/NAME`, or writes that file if `script/snapshots` asks for it. */
export function snapshot(name: string, actual: string): void {
  const path = resolve(import.meta.dirname, "../../../tests/snapshots", name);
  if (process.env.PEAKLOG_WRITE_SNAPSHOTS) writeFileSync(path, actual);
  const expected = readFileSync(path, "utf8");
  const only = (sign: string, text: string, other: string): string[] => {
    const known = new Set(other.split("\n"));
    return text.split("\n").flatMap((line) => (known.has(line) ? [] : [`${sign} ${line}`]));
  };
  const advice = `tests/snapshots/${name} differs. If docs/reference/compatibility.md allows that, run script/snapshots`;
  assert.ok(
    actual === expected,
    [advice, ...only("-", expected, actual), ...only("+", actual, expected)].join("\n"),
  );
}
