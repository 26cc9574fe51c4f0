/**
 * The logs of a member's hubs. The registry knows nothing of a member, so its head and its other generations are read
 * from the hub's log, as far as the registry vouches for that log.
 */
import type { Hex } from "../bytes.js";
import { memberLogId } from "../chain/registry.js";
import { type Finding, isProven, judgeAnchors } from "./anchors.js";
import { AuditFault, faultOf, verdictFor } from "./fault.js";
import { generationOf, headsOf, surveyGenerations } from "./generations.js";
import { type LoggedHead, OneMember } from "./heads.js";
import { type ChainHead, comparePrefixes, readHistory, type StartsWith } from "./history.js";
import { compareText, groupBy, largest } from "./lists.js";
import type { Inquiry } from "./options.js";
import type { Generation } from "./report.js";
import type { AuditFile } from "./source.js";

/** One log id of a hub, as one file shows it. */
export interface HubRegistration {
  logId: Hex;
  chainId: number;
  /** Its anchors in the hub's file, smallest first. */
  findings: Finding[];
  /** How many of the hub's entries are known to be anchored under it. */
  anchoredSize: number;
  /** Why more than those may be anchored, if that is so. */
  doubt: string | null;
  /** The member's heads among those entries. */
  memberHeads: LoggedHead[];
}

/** A hub's file cannot be read, which is then the answer of its member's audit. */
export class UnreadableHub extends AuditFault {
  constructor(
    { code, message }: AuditFault,
    readonly file: AuditFile,
  ) {
    super(code, `the hub's log: ${message}`);
  }
}

interface HubLog {
  origin: Hex;
  registrations: HubRegistration[];
  generations: Generation[];
  /** All the member's heads in the file, anchored or not. */
  memberHeads: LoggedHead[];
}

const headsBelow = (heads: LoggedHead[], size: number): LoggedHead[] =>
  heads.filter(({ index }) => index < size);

function registrationOf(
  { logId, chainId, head }: ChainHead,
  file: { size: number; findings: Finding[]; memberHeads: LoggedHead[] },
): HubRegistration {
  const findings = file.findings.filter((finding) => finding.logId === logId);
  let anchoredSize = largest(findings.filter(isProven).map(({ size }) => size));
  let doubt = null;
  if ("why" in head) doubt = `the hub's own head is unknown: ${head.why}`;
  else if (head.size > file.size)
    doubt = `the hub's log has ${file.size} of the ${head.size} entries that it anchored`;
  else anchoredSize = Math.max(anchoredSize, head.size);
  return {
    logId,
    chainId,
    findings,
    anchoredSize,
    doubt,
    memberHeads: headsBelow(file.memberHeads, anchoredSize),
  };
}

/** Audits a hub's file with the caller's registries but no other pin. Returns why it is invalid, if it is. */
async function readHub(file: AuditFile, member: Hex, inquiry: Inquiry): Promise<HubLog | string> {
  const { chains, progress } = inquiry;
  const trust = { ...inquiry.trust, origin: undefined, key: undefined, logIds: undefined };
  const watcher = new OneMember(member);
  let history;
  try {
    history = await readHistory(progress.documents(file, "hub"), { trust, chains, watcher });
  } catch (error) {
    const fault = faultOf(error);
    if (verdictFor(fault.code) === "invalid") return fault.message;
    throw new UnreadableHub(fault, file);
  }
  const findings = await judgeAnchors(history.datings, { trust, chains, progress });
  const mismatch = findings.find(({ code }) => code === "anchor_mismatch");
  if (mismatch) return mismatch.message;

  const { origin } = history.genesis;
  const surveyed = await surveyGenerations(origin, findings, chains);
  const startsWith = await comparePrefixes(history, headsOf(surveyed), progress.documents(file, "hub"));
  const contents = { size: history.size, findings, memberHeads: watcher.heads };
  return {
    origin,
    registrations: history.chainHeads.map((head) => registrationOf(head, contents)),
    generations: surveyed.map((generation) => generationOf(generation, startsWith)),
    memberHeads: watcher.heads,
  };
}

export class Hubs {
  private constructor(
    private readonly member: Hex,
    private readonly logs: HubLog[],
    /** Why each of the other files was ignored. A hub's fault is not its member's. */
    readonly ignored: string[],
  ) {}

  /** Throws if a hub's file cannot be read. */
  static async read(member: Hex, inquiry: Inquiry): Promise<Hubs> {
    const hubs = new Hubs(member, [], []);
    for (const file of inquiry.hubs) {
      const log = await readHub(file, member, inquiry);
      if (typeof log === "string") hubs.ignored.push(`the hub's log is invalid: ${log}`);
      else hubs.logs.push(log);
    }
    return hubs;
  }

  get registrations(): HubRegistration[] {
    return this.logs.flatMap((log) => log.registrations);
  }

  get memberHeads(): LoggedHead[] {
    return this.logs.flatMap((log) => log.memberHeads);
  }

  /** What is known of a hub's log id, from the file that shows the most of it. */
  best(hubLogId: Hex): HubRegistration | undefined {
    const byExtent = (a: HubRegistration, b: HubRegistration): number =>
      a.anchoredSize - b.anchoredSize ||
      Number(!a.doubt) - Number(!b.doubt) ||
      a.findings.length - b.findings.length;
    return this.registrations
      .filter(({ logId }) => logId === hubLogId)
      .sort(byExtent)
      .at(-1);
  }

  /** Every generation of the member under every generation of its hubs. `proven` has its log ids with a proven `via`. */
  generations(proven: ReadonlySet<Hex>, startsWith: StartsWith): Generation[] {
    const found = new Map<Hex, Generation>();
    for (const { origin: hub, generations, memberHeads } of this.logs) {
      for (const ofHub of generations) {
        const anchoredSize = this.anchoredSizeOf(ofHub);
        // One whose entries are not in the hub's file may hold any head of the member, so it is listed as it is.
        if (anchoredSize === null) found.set(ofHub.log_id, { ...ofHub, hub });
        const anchored = headsBelow(memberHeads, anchoredSize ?? 0);
        for (const [number, heads] of groupBy(anchored, (head) => head.generation)) {
          const log_id = memberLogId(ofHub.log_id, this.member, number);
          const state = proven.has(log_id) ? "audited" : heads.every(startsWith) ? "included" : "lost";
          const size = state === "audited" ? null : largest(heads.map((head) => head.size));
          // Of two files of one hub, the shorter may lack the head that shows a loss.
          if (state === "lost" || !found.has(log_id)) {
            found.set(log_id, { ...ofHub, log_id, state, size, hub, member_generation: number });
          }
        }
      }
    }
    return [...found.values()].sort(
      (a, b) =>
        compareText(a.hub ?? "", b.hub ?? "") ||
        a.chain_id - b.chain_id ||
        a.generation - b.generation ||
        (a.member_generation ?? -1) - (b.member_generation ?? -1) ||
        compareText(a.log_id, b.log_id),
    );
  }

  /** How many entries of its file a generation of a hub anchored, if they are all there. */
  private anchoredSizeOf({ state, log_id, size }: Generation): number | null {
    if (state === "audited") return this.best(log_id)?.anchoredSize ?? null;
    return state === "included" ? size : null;
  }
}
