/** A pack: one folder with all that an audit of a period needs. It names no pin, and its period is only a claim. */
import { chunks } from "../bytes.js";
import { documentsOf } from "../documents.js";
import { malformed, quote } from "../fault.js";
import { Field } from "../shape.js";
import { type AuditInspection, inspectLog } from "./audit.js";
import { faultOf } from "./fault.js";
import { readVersion } from "./lines.js";
import { compareText } from "./lists.js";
import { type AuditOptions, readNamedFiles } from "./options.js";
import { type Period, readPeriod } from "./period.js";
import { type AuditReport, reportOfFault } from "./report.js";
import type { AuditFile, NamedFile } from "./source.js";
import { readTimestamp } from "./timestamp.js";

export const MANIFEST = "peaklog-pack.json";
/** Unzipping wraps a folder in others, so the manifest may lie this many below the top. */
const MAX_WRAPPERS = 3;
/** How a file starts in which macOS keeps the attributes of `NAME`. It is called `._NAME`. */
const APPLE_DOUBLE = "0,5,22,7";

/** A `from` or a `to` replaces that bound of the period which the pack claims. */
export type PackOptions = Omit<AuditOptions, "runFiles" | "hubs">;

/** Each bound reads like `2026-03-01T00:00:00Z`. Null leaves that end open. */
export interface PackPeriod {
  from: string | null;
  to: string | null;
}

export interface PackReport extends AuditReport {
  /** What was audited. Like `claimed_period`, it is null if the pack cannot be read. */
  period: PackPeriod | null;
  /** What the pack's manifest says. Anyone can edit that, so compare it with the period that you asked for. */
  claimed_period: PackPeriod | null;
}

/** The files of one audit, by their parts in it. */
export interface Parts {
  log: NamedFile;
  hubs: NamedFile[];
  /** Undefined if run files are not to be checked. In a pack they always are. */
  runFiles: NamedFile[] | undefined;
}

export interface Pack extends Parts {
  claimed: Period;
}

/** The last part of a path, with ASCII letters in lower case. */
export const baseName = (path: string): string =>
  path.slice(path.lastIndexOf("/") + 1).replace(/[A-Z]/g, (letter) => letter.toLowerCase());
export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

export const isLogName = (path: string): boolean => baseName(path).endsWith(".peaklog.jsonl");
export const isRunName = (path: string): boolean => baseName(path).endsWith(".peak.jsonl");
const isHubName = (path: string): boolean => /^hub-\d+\.peaklog\.jsonl$/.test(baseName(path));

async function isAppleDouble([path, contents]: NamedFile): Promise<boolean> {
  if (!baseName(path).startsWith("._")) return false;
  for await (const start of chunks(contents.slice(0, 4))) return start.join() === APPLE_DOUBLE;
  return false;
}

/** `files` in the order of their paths, less those that macOS added. */
export async function withoutLitter(files: readonly NamedFile[]): Promise<NamedFile[]> {
  const kept = [];
  for (const file of files) if (!(await isAppleDouble(file))) kept.push(file);
  // A folder's files stand together, whatever the characters in the names beside it.
  return kept.sort(([a], [b]) => compareText(a.replaceAll("/", "\0"), b.replaceAll("/", "\0")));
}

function findManifest(files: readonly NamedFile[]): NamedFile {
  const depthOf = (path: string): number => path.split("/").length - 1;
  const all = files.filter(([path]) => baseName(path) === MANIFEST && depthOf(path) <= MAX_WRAPPERS);
  const top = all.filter(([path]) => depthOf(path) === 0);
  const [manifest, second] = top.length > 0 ? top : all;
  if (!manifest) throw malformed(`this is no pack: it has no ${MANIFEST}`);
  if (second)
    throw malformed(
      `there are several packs here, such as ${quote(folderOf(second[0]))}; take one at a time`,
    );
  return manifest;
}

/** Unix seconds, in the manifest's notation. */
const spell = (seconds: number): string => new Date(seconds * 1000).toISOString().replace(".000Z", "Z");

function readBound(field: Field): number {
  const text = field.string();
  const seconds = /^\d{4}-/.test(text) ? readTimestamp(text)?.seconds : undefined;
  if (seconds === undefined || spell(seconds) !== text)
    throw field.fault("must read like 2026-03-01T00:00:00Z");
  return seconds;
}

async function readClaim(manifest: AuditFile): Promise<Period> {
  let field;
  for await (const { value, line } of documentsOf(manifest)) {
    if (field) throw malformed(`line ${line}: a second document follows the first`);
    field = new Field(value, "$");
  }
  if (!field) throw malformed("the file is empty");
  readVersion(field, "pack", [1]);
  const from = field.optional("from");
  return readPeriod(from && readBound(from), readBound(field.get("to")));
}

/** Finds a pack's parts among a folder's files, and reads its claim. Throws if they are not all there. */
export async function readPack(given: readonly NamedFile[]): Promise<Pack> {
  const files = await withoutLitter(given);
  const [manifestPath, manifest] = findManifest(files);
  const claimed = await readClaim(manifest).catch((error: unknown) => {
    throw faultOf(error).within(MANIFEST);
  });
  const root = folderOf(manifestPath);
  const logs = files.filter(([path]) => folderOf(path) === root && isLogName(path));
  const [log, second] = logs.filter(([path]) => !isHubName(path));
  if (!log) throw malformed("the pack has no log file, whose name would end in .peaklog.jsonl");
  if (second) {
    throw malformed(
      `the pack has two log files, ${quote(baseName(log[0]))} and ${quote(baseName(second[0]))}`,
    );
  }
  return {
    claimed,
    log,
    hubs: logs.filter(([path]) => isHubName(path)).sort(([a], [b]) => compareText(baseName(a), baseName(b))),
    runFiles: files.filter(([path]) => path.startsWith(root) && isRunName(path)),
  };
}

/** The claimed period, with the bounds that the auditor gave in place of its own. */
export const periodFor = (claimed: Period, { from, to }: Pick<AuditOptions, "from" | "to">): Period =>
  readPeriod(from ?? claimed.from ?? undefined, to ?? claimed.to ?? undefined);

/** Audits the parts for `period`. Without time, the hubs' logs can show nothing. */
export function inspectParts(
  { log, hubs, runFiles }: Parts,
  period: Period,
  options: PackOptions,
): Promise<AuditInspection> {
  return inspectLog(log[1], {
    ...options,
    from: period.from ?? undefined,
    to: period.to ?? undefined,
    hubs: options.noTime ? [] : hubs.map(([, contents]) => contents),
    runFiles,
  });
}

const spelled = ({ from, to }: Period): PackPeriod => ({
  from: from === null ? null : spell(from),
  to: to === null ? null : spell(to),
});

/**
 * Audits the folder that `peaklog export --pack` wrote. `files` has each file's contents under its path, with `/`
 * between folders. The pins must come from you: a pack has none.
 */
export async function auditPack(files: Iterable<NamedFile>, options: PackOptions = {}): Promise<PackReport> {
  try {
    const misplaced = ["runFiles", "hubs"].find((name) => name in options);
    if (misplaced) throw malformed(`a pack brings its own files, so there is no option ${quote(misplaced)}`);
    const pack = await readPack(readNamedFiles(files, "the pack"));
    const period = periodFor(pack.claimed, options);
    const { report } = await inspectParts(pack, period, options);
    return { ...report, period: spelled(period), claimed_period: spelled(pack.claimed) };
  } catch (error) {
    return { ...reportOfFault(faultOf(error)), period: null, claimed_period: null };
  }
}
