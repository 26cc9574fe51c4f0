import { malformed, quote } from "../fault.js";
import { readTrust, type Trust, type VerifyOptions } from "../options.js";
import { Chains } from "./chains.js";
import { type Moment, type Period, readPeriod } from "./period.js";
import { type AuditFile, type NamedFile, type OnProgress, Progress, requireFile } from "./source.js";

/** The pins, and where the time comes from, are as for `verify`. */
export interface AuditOptions extends Pick<
  VerifyOptions,
  "origin" | "key" | "logIds" | "rpcUrls" | "block" | "finality" | "registries" | "noTime"
> {
  /** Ask only about runs that had not ended before this time. */
  from?: Moment | undefined;
  /** Ask only about the time before this. */
  to?: Moment | undefined;
  /** Run files, each with a name for messages. With this option, every run in the period needs one. */
  runFiles?: Iterable<NamedFile> | undefined;
  /** The log files of the log's hubs. Without them nothing shows how far a member has anchored. */
  hubs?: readonly AuditFile[] | undefined;
  /** Called about ten times a second, and awaited. To stop the audit, throw. */
  onProgress?: OnProgress | undefined;
}

/** The options, checked, and the chains that they name. */
export interface Inquiry {
  trust: Trust;
  /** Null offline, and if time is ignored. */
  chains: Chains | null;
  period: Period;
  runFiles: NamedFile[] | null;
  hubs: AuditFile[];
  progress: Progress;
}

/** `verify` takes these, but they would have no effect on an audit. */
const RECORD_OPTIONS = ["file", "content", "onEvent"];

export function readNamedFiles(given: unknown, what: string): NamedFile[] {
  const wrong = malformed(`${what} must be a Map, or a list of pairs, from names to contents`);
  if (!(Symbol.iterator in Object(given))) throw wrong;
  return Array.from(given as Iterable<unknown>, (pair) => {
    const [name, contents] = Array.isArray(pair) ? (pair as unknown[]) : [];
    if (typeof name !== "string") throw wrong;
    return [name, requireFile(contents, quote(name))];
  });
}

/** Throws if an option is wrong, before any chain is asked. */
export async function openInquiry(options: AuditOptions): Promise<Inquiry> {
  const { from, to, runFiles, hubs = [], onProgress, ...pins } = options;
  const misplaced = RECORD_OPTIONS.find((name) => name in pins);
  if (misplaced) throw malformed(`an audit has no option ${quote(misplaced)}`);
  if (!Array.isArray(hubs)) throw malformed("hubs must be an array");
  const trust = readTrust(pins);
  if (trust.noTime && hubs.length > 0) {
    throw malformed("a hub's log counts only as far as a chain confirms it, so it is of no use without time");
  }
  return {
    trust,
    period: readPeriod(from, to),
    runFiles: runFiles === undefined ? null : readNamedFiles(runFiles, "runFiles"),
    hubs: hubs.map((hub) => requireFile(hub, "a hub's log")),
    progress: new Progress(onProgress),
    chains: trust.noTime || trust.block ? null : await Chains.connect(trust),
  };
}
