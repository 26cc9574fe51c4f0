/** Packs for tests: a month in the life of one log, laid out as `peaklog export --pack` does. */
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Hex } from "../../../src/bytes.js";
import { type Anvil, logIdFor } from "../anvil.js";
import { scratchFolder } from "../environment.js";
import { type Contents, writeFolder } from "./compare.js";
import { DAY, HOUR, Keeper, rfc3339, START } from "./keeper.js";
import { anchorAt } from "./world.js";

export type PackFiles = Record<string, Contents>;

export const MARCH = { from: rfc3339(START), to: rfc3339(START + 31 * DAY) };
/** A run's id is the keeper's to choose. */
export const HOSTILE_ID = '<img src=x onerror="alert(1)">\u202egnp.exe';

export const manifestOf = (period: object): string => JSON.stringify({ format: "peaklog-pack/1", ...period });

/** The pack of March, with the files of all the keeper's runs but `except`. */
export function packOf(keeper: Keeper, except: string[] = []): PackFiles {
  const runFiles = Object.entries(keeper.runFiles()).filter(([name]) => !except.includes(name));
  return {
    "peaklog-pack.json": manifestOf(MARCH),
    "log.peaklog.jsonl": keeper.logFile(),
    "README.txt": "A summary for people.",
    ...Object.fromEntries(runFiles.map(([name, text]) => [`runs/${name}`, text])),
  };
}

/** Six runs in March, of which one is open, one abandoned and one backdated, and one run in April. */
export async function recordMarch(chain: Anvil): Promise<{ keeper: Keeper; logId: Hex; pack: PackFiles }> {
  const keeper = new Keeper("march", { name: "Acme support agents" });
  const days: [day: number, record: () => void][] = [
    [1, keeper.wholeRun.bind(keeper, "refund-1042")],
    [8, keeper.wholeRun.bind(keeper, "refund-1077", "abandoned")],
    [15, keeper.wholeRun.bind(keeper, HOSTILE_ID)],
    [20, keeper.wholeRun.bind(keeper, "price-change", "sealed", { time: rfc3339(START - 3 * DAY) })],
    [27, keeper.wholeRun.bind(keeper, "refund-1113")],
    [30, keeper.step.bind(keeper, "month-end-close")],
    [31, keeper.addStamp.bind(keeper)],
    [32, keeper.wholeRun.bind(keeper, "april")],
  ];
  let logId: Hex = "0x";
  for (const [day, record] of days) {
    keeper.now = START + day * DAY + 9 * HOUR;
    record();
    logId = logIdFor(keeper, await anchorAt(chain, keeper, keeper.now + HOUR));
  }
  await chain.finalize();
  return { keeper, logId, pack: packOf(keeper, ["april.peak.jsonl"]) };
}

export const without = (files: PackFiles, ...paths: string[]): PackFiles =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !paths.includes(path)));

export const renamed = (files: PackFiles, rename: (path: string) => string): PackFiles =>
  Object.fromEntries(Object.entries(files).map(([path, contents]) => [rename(path), contents]));

/** Writes the files into a new folder, and returns its path. */
export function folderOf(files: PackFiles): string {
  const folder = join(scratchFolder(), "acme-march");
  writeFolder(folder, files);
  return folder;
}

export function filesIn(folder: string): [path: string, contents: Buffer][] {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.map(({ parentPath, name }) => {
    const path = join(parentPath, name);
    return [relative(folder, path), readFileSync(path)];
  });
}
