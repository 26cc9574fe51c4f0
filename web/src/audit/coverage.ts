/** Whether a log file reaches as far as an audit asks, under all the log ids that count. */
import type { Hex } from "../bytes.js";
import { memberLogId } from "../chain/registry.js";
import type { Trust } from "../options.js";
import { type Finding, isProven, isTrusted } from "./anchors.js";
import type { Clock } from "./clocks.js";
import { directReach } from "./direct.js";
import type { AuditFault } from "./fault.js";
import type { History, StartsWith } from "./history.js";
import type { Hubs } from "./hubs.js";
import { compareText, groupBy, largest } from "./lists.js";
import { memberReach } from "./member.js";
import type { Period } from "./period.js";
import { incomplete, type Reach } from "./reach.js";

/** All that the files and the chains have shown. */
export interface Gathered {
  history: History;
  findings: Finding[];
  hubs: Hubs;
  startsWith: StartsWith;
}

/** The log ids through a hub that are pinned or, without pins, in a `via`: each with the two parts that it is made of. */
function memberLogIds(
  { history, hubs }: Gathered,
  trust: Trust,
): [Hex, { hubLogId: Hex; generation: number }][] {
  const found = new Map<Hex, { hubLogId: Hex; generation: number }>();
  for (const dating of history.datings) {
    const { via, logId } = dating;
    if (via && isTrusted(dating, trust))
      found.set(logId, { hubLogId: via.log_id, generation: via.generation });
  }
  for (const { logId: hubLogId, memberHeads } of hubs.registrations) {
    for (const generation of new Set(memberHeads.map((head) => head.generation))) {
      const logId = memberLogId(hubLogId, history.genesis.origin, generation);
      if (trust.logIds?.includes(logId)) found.set(logId, { hubLogId, generation });
    }
  }
  return [...found].sort(([a], [b]) => compareText(a, b));
}

export class Coverage {
  /** The log ids with a proven anchor in the file. */
  readonly provenIds: ReadonlySet<Hex>;
  /** How many of the file's entries some proven anchor covers. */
  readonly provenSize: number;
  /** How many entries are known to be anchored, whether or not the file has them. */
  readonly anchoredSize: number;
  readonly clocks: Clock[];
  /** Set if a hub anchored a head that the file contradicts. */
  readonly fork: AuditFault | undefined;
  private readonly reaches: Reach[];

  constructor(
    gathered: Gathered,
    private readonly trust: Trust,
  ) {
    const { history, findings, hubs, startsWith } = gathered;
    const listed = groupBy(findings, ({ logId }) => logId);
    const provenUnder = (logId: Hex): Finding[] => (listed.get(logId) ?? []).filter(isProven);

    const members = memberLogIds(gathered, trust).map(([logId, { hubLogId, generation }]) => {
      const hub =
        hubs.best(hubLogId) ?? hubs.ignored[0] ?? "no log file that shows the hub's anchors was given";
      return memberReach({ logId, generation, hub, vias: provenUnder(logId) }, history, startsWith);
    });
    // Until the file was read, nothing told a pinned log id of a member from one that the registry holds.
    const direct = history.chainHeads
      .filter((log) => members.every((member) => member.logId !== log.logId))
      .sort((a, b) => a.chainId - b.chainId || compareText(a.logId, b.logId))
      .map((log) => {
        const distinct = provenUnder(log.logId).filter(({ size }, at, all) => size !== all[at - 1]?.size);
        return directReach(log, history.size, listed.get(log.logId) ?? [], distinct);
      });

    this.reaches = [...direct, ...members];
    this.provenIds = new Set(findings.filter(isProven).map(({ logId }) => logId));
    this.provenSize = largest(this.reaches.map((reach) => reach.provenSize));
    this.anchoredSize = largest(this.reaches.map((reach) => reach.anchoredSize));
    this.clocks = this.reaches.flatMap((reach) => reach.clocks);
    this.fork = members.find((member) => member.fork)?.fork;
  }

  /** Whether some proven log id is known to have no other history than the file's. */
  get hasOneHistory(): boolean {
    return this.reaches.some((reach) => reach.hasOneHistory);
  }

  knowsHead(logId: Hex): boolean {
    return this.reaches.some((reach) => reach.logId === logId && reach.knowsHead);
  }

  /** Whether the file has an anchor by which all that was logged in the period had been anchored. */
  covers(period: Period): boolean {
    return this.reaches.some((reach) => reach.covers(period));
  }

  hasAnchorFrom(time: number): boolean {
    return this.reaches.some((reach) => reach.hasAnchorFrom(time));
  }

  /** The file must reach each log id's head, or an anchor that covers all of the period. */
  checkEnd(period: Period): void {
    for (const reach of this.reaches) reach.checkEnd(period);
    // Otherwise a file could end early by leaving out the anchors on a chain that cannot be asked.
    for (const logId of this.provenIds.size > 0 ? (this.trust.logIds ?? []) : []) {
      const covers = this.reaches.some((reach) => reach.logId === logId && reach.covers(period));
      if (covers || this.knowsHead(logId)) continue;
      throw incomplete(
        `no RPC or hub gave the head of the expected log id ${logId}, so the file may end early`,
      );
    }
  }

  checkNoAnchorIsOmitted(period: Period): void {
    for (const reach of this.reaches) reach.checkNoAnchorIsOmitted(period);
  }
}
