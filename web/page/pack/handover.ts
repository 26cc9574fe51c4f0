/** Sorts the reader's files into the parts of an audit: a pack, or a log file with whatever came beside it. */
import {
  baseName,
  folderOf,
  isLogName,
  isRunName,
  MANIFEST,
  type Parts,
  readPack,
  withoutLitter,
} from "../../src/audit/pack.js";
import type { Period } from "../../src/audit/period.js";
import type { NamedFile } from "../../src/audit/source.js";
import { malformed, quote } from "../../src/fault.js";
import { hasSystemName } from "../picked.js";
import type { Picked } from "../task.js";

export interface Handover extends Parts {
  /** The period that a pack claims. Loose files claim none. */
  claimed: Period | null;
  /** The paths of the files that have no part in the audit, and that no pack comes with. */
  strays: string[];
  /** Whether the browser may have hidden some files of a dropped folder. */
  mayBePartial: boolean;
}

const OF_EVERY_PACK = [MANIFEST, "readme.txt", "verify.html"];

const hasManifest = (files: Picked[]): boolean => files.some(({ path }) => baseName(path) === MANIFEST);

/** Whether these files call for an audit. Among receipts, a log file is just one more file that may be stamped. */
export function isPack(files: Picked[]): boolean {
  const hasReceipt = files.some(({ path }) => baseName(path).endsWith(".peak.json"));
  return hasManifest(files) || (!hasReceipt && files.some(({ path }) => isLogName(path)));
}

/** Paths from within the dropped folder, if there is just one. */
function withinFolder(files: Picked[]): NamedFile[] {
  const folder = /^[^/]*\//.exec(files[0]?.path ?? "")?.[0] ?? "";
  const start = files.every(({ path }) => path.startsWith(folder)) ? folder.length : 0;
  return files.map(({ path, file }) => [path.slice(start), file]);
}

const isLooseHub = (path: string): boolean => isLogName(path) && /^hub[^a-z]/.test(baseName(path));

function looseParts(files: NamedFile[]): Parts {
  const logs = files.filter(([path]) => isLogName(path));
  const hubs = logs.length > 1 ? logs.filter(([path]) => isLooseHub(path)) : [];
  const [log, second] = logs.filter((file) => !hubs.includes(file));
  if (!log || second) {
    const names = logs.slice(0, 2).map(([path]) => quote(path));
    throw malformed(
      `an audit is of one log, and it is not clear which: ${names.join(" or ")}. ` +
        "If one of them is the log of the other's hub, name it hub.peaklog.jsonl",
    );
  }
  const runFiles = files.filter(([path]) => isRunName(path));
  return { log, hubs, runFiles: runFiles.length > 0 ? runFiles : undefined };
}

/** Throws a fault if the files make no audit. */
export async function readHandover(picked: Picked[]): Promise<Handover> {
  const files = await withoutLitter(withinFolder(picked.filter((file) => !hasSystemName(file))));
  const parts = hasManifest(picked) ? await readPack(files) : { ...looseParts(files), claimed: null };
  // The reader may add to a pack: a run file that the keeper sent afterwards, or a newer log of the hub.
  const root = folderOf(parts.log[0]);
  const added = files.filter(([path]) => parts.claimed && !path.startsWith(root));
  const runFiles = parts.runFiles?.concat(added.filter(([path]) => isRunName(path)));
  const hubs = parts.hubs.concat(added.filter(([path]) => isLooseHub(path)));
  const used = new Set([parts.log, ...hubs, ...(runFiles ?? [])]);
  const strays = files.filter((file) => !used.has(file) && !OF_EVERY_PACK.includes(baseName(file[0])));
  const mayBePartial = picked.some(({ mayLackSiblings }) => mayLackSiblings);
  return { ...parts, hubs, runFiles, strays: strays.map(([path]) => path), mayBePartial };
}
