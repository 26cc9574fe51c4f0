/**
 * A log id that leads through a hub.
 *
 *     member:        H1              H2
 *                     ╲               ╲
 *     hub:    ── A1 ───── A2 ── A3 ───── A4 ── A5 ── head
 *
 * A head's time is that of the hub's first anchor over it: A2 for H1. A3 and A5 cover H1 as well, but say nothing of
 * what the member had recorded by then. So the time in a `via` alone ends no period.
 */
import type { Hex } from "../bytes.js";
import { type Finding, isProven, minedFrom, REGISTERED_SIZE } from "./anchors.js";
import { backdated, type Clock, clockOf, firstCovering, postdated } from "./clocks.js";
import { AuditFault } from "./fault.js";
import type { LoggedHead } from "./heads.js";
import type { History, StartsWith } from "./history.js";
import type { HubRegistration } from "./hubs.js";
import { largest } from "./lists.js";
import type { Period } from "./period.js";
import { incomplete, omitted, type Reach } from "./reach.js";

/** What is known of one log id of a member. */
export interface Membership {
  logId: Hex;
  generation: number;
  /** The hub's log id that it is under, or why no file shows that one. */
  hub: HubRegistration | string;
  /** The file's proven `via` lines under it. */
  vias: readonly Finding[];
}

/** The hub's proven anchors from its first on, for as long as none is left out. */
function unbrokenAnchors({ findings }: HubRegistration): Finding[] {
  const unbroken: Finding[] = [];
  for (const finding of findings) {
    if (finding.previousSize === (unbroken.at(-1)?.size ?? REGISTERED_SIZE)) unbroken.push(finding);
  }
  return unbroken;
}

export class MemberReach implements Reach {
  readonly logId: Hex;
  readonly anchoredSize: number;
  readonly provenSize: number;
  readonly knowsHead: boolean;
  readonly hasOneHistory: boolean;
  readonly clocks: Clock[];
  /** Set if the hub anchored a head that the file contradicts. */
  readonly fork: AuditFault | undefined;

  /** Why a larger head may be anchored, if that is so. */
  private readonly doubt: string | null;
  /** The anchored heads, each larger than all before it. A hub must not end a period with a second, shorter history. */
  private readonly heads: LoggedHead[] = [];
  private readonly hubAnchors: Finding[];
  /** The heads that the file reaches, each with the earliest time at which the hub can have anchored it. */
  private readonly dated: { size: number; time: number }[];

  constructor(
    private readonly membership: Membership,
    private readonly file: History,
    startsWith: StartsWith,
  ) {
    const { logId, generation, hub, vias } = membership;
    const isShown = typeof hub !== "string";
    this.logId = logId;
    this.doubt = isShown ? hub.doubt : hub;
    this.hubAnchors = isShown ? unbrokenAnchors(hub) : [];

    for (const head of isShown ? hub.memberHeads : []) {
      if (head.generation !== generation) continue;
      if (startsWith(head) === false) {
        const whose = `the head that the hub anchored as its entry ${head.index}`;
        this.fork ??= new AuditFault(
          "log_forked",
          `the first ${head.size} entries do not give the root of ${whose}`,
        );
      } else if (head.size > (this.heads.at(-1)?.size ?? REGISTERED_SIZE)) {
        this.heads.push(head);
      }
    }
    this.dated = this.heads.flatMap(({ size, index }) => {
      const anchor = this.hubAnchors[firstCovering(this.hubAnchors, index)];
      return anchor && size <= file.size ? [{ size, time: minedFrom(anchor) }] : [];
    });

    this.anchoredSize = this.heads.at(-1)?.size ?? REGISTERED_SIZE;
    this.provenSize = largest([...vias, ...this.dated].map(({ size }) => size));
    this.knowsHead = this.doubt === null;
    this.hasOneHistory = vias.length > 0 && this.knowsHead && this.anchoredSize <= file.size;
    this.clocks = [clockOf(vias), this.hubClock];
  }

  /** A head can wait at a member or a hub for any time, so it must also cover a capsule that claims to be as late. */
  covers({ to }: Period): boolean {
    if (to === null) return false;
    const capsule = this.file.runs.firstClaimFrom(to);
    return capsule !== undefined && this.dated.some(({ size, time }) => size > capsule && time >= to);
  }

  hasAnchorFrom(from: number): boolean {
    return this.dated.some(({ time }) => time >= from);
  }

  checkEnd(period: Period): void {
    if (this.covers(period)) return;
    if (this.anchoredSize > this.file.size) {
      throw incomplete(
        `the file has ${this.file.size} entries, but the hub has anchored ${this.anchoredSize}`,
      );
    }
    if (this.doubt !== null && this.membership.vias.length > 0) {
      throw incomplete(`the head at the hub is unknown (${this.doubt}), so the file may end early`);
    }
  }

  /** The hub's anchors must go on without a gap up to the last head that the verdict rests on. */
  checkNoAnchorIsOmitted(period: Period): void {
    const { hub, vias } = this.membership;
    if (typeof hub === "string") return;
    const lastHead = this.covers(period) ? undefined : this.heads.at(-1);
    const needed = largest([lastHead, ...vias.map(({ via }) => via)].map((head) => head?.index ?? 0));
    const shown = this.hubAnchors.at(-1)?.size ?? REGISTERED_SIZE;
    if (needed < shown) return;
    const next = hub.findings.find(({ size }) => size > shown);
    throw omitted(`the hub's after size ${shown}`, hub.chainId, next && isProven(next) ? undefined : next);
  }

  /**
   * An entry was logged before the hub logged the first head that covers it. A member sends its present head, so the
   * entry was logged after the hub logged the head before that one.
   */
  private readonly hubClock: Clock = (index, time) => {
    const at = firstCovering(this.heads, index);
    const preceding = this.heads[at - 1];
    const covering = this.heads[at];
    const tooEarly = preceding ? backdated(this.hubAnchors, preceding.index, time) : null;
    return tooEarly ?? (covering ? postdated(this.hubAnchors, covering.index, time) : null);
  };
}
