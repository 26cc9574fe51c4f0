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
interface Membership {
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

/**
 * The anchored heads, each larger than all before it: a hub must not end a period with a second, shorter history.
 * `fork` is for the first head that the file contradicts.
 */
function growingHeads(
  logged: readonly LoggedHead[],
  startsWith: StartsWith,
): { heads: LoggedHead[]; fork: AuditFault | undefined } {
  const heads: LoggedHead[] = [];
  let fork: AuditFault | undefined;
  for (const head of logged) {
    if (startsWith(head) === false) {
      const whose = `the head that the hub anchored as its entry ${head.index}`;
      fork ??= new AuditFault(
        "log_forked",
        `the first ${head.size} entries do not give the root of ${whose}`,
      );
    } else if (head.size > (heads.at(-1)?.size ?? REGISTERED_SIZE)) {
      heads.push(head);
    }
  }
  return { heads, fork };
}

/**
 * An entry was logged before the hub logged the first head that covers it. A member sends its present head, so the
 * entry was logged after the hub logged the head before that one.
 */
function hubClock(heads: LoggedHead[], hubAnchors: Finding[]): Clock {
  return (index, time) => {
    const at = firstCovering(heads, index);
    const preceding = heads[at - 1];
    const covering = heads[at];
    const tooEarly = preceding ? backdated(hubAnchors, preceding.index, time) : null;
    return tooEarly ?? (covering ? postdated(hubAnchors, covering.index, time) : null);
  };
}

interface MemberReach extends Reach {
  /** Set if the hub anchored a head that the file contradicts. */
  readonly fork: AuditFault | undefined;
}

export function memberReach(
  { logId, generation, hub, vias }: Membership,
  file: History,
  startsWith: StartsWith,
): MemberReach {
  const isShown = typeof hub !== "string";
  // Why a larger head may be anchored, if that is so.
  const doubt = isShown ? hub.doubt : hub;
  const hubAnchors = isShown ? unbrokenAnchors(hub) : [];
  const logged = isShown ? hub.memberHeads.filter((head) => head.generation === generation) : [];
  const { heads, fork } = growingHeads(logged, startsWith);
  const anchoredSize = heads.at(-1)?.size ?? REGISTERED_SIZE;
  // The heads that the file reaches, each with the earliest time at which the hub can have anchored it.
  const dated = heads.flatMap(({ size, index }) => {
    const anchor = hubAnchors[firstCovering(hubAnchors, index)];
    return anchor && size <= file.size ? [{ size, time: minedFrom(anchor) }] : [];
  });

  // A head can wait at a member or a hub for any time, so it must also cover a capsule that claims to be as late.
  const covers = ({ to }: Period): boolean => {
    if (to === null) return false;
    const capsule = file.runs.firstClaimFrom(to);
    return capsule !== undefined && dated.some(({ size, time }) => size > capsule && time >= to);
  };

  return {
    logId,
    anchoredSize,
    provenSize: largest([...vias, ...dated].map(({ size }) => size)),
    knowsHead: doubt === null,
    hasOneHistory: vias.length > 0 && doubt === null && anchoredSize <= file.size,
    clocks: [clockOf(vias), hubClock(heads, hubAnchors)],
    fork,
    covers,
    hasAnchorFrom: (from) => dated.some(({ time }) => time >= from),

    checkEnd(period) {
      if (covers(period)) return;
      if (anchoredSize > file.size) {
        throw incomplete(`the file has ${file.size} entries, but the hub has anchored ${anchoredSize}`);
      }
      if (doubt !== null && vias.length > 0) {
        throw incomplete(`the head at the hub is unknown (${doubt}), so the file may end early`);
      }
    },

    // The hub's anchors must go on without a gap up to the last head that the verdict rests on.
    checkNoAnchorIsOmitted(period) {
      if (!isShown) return;
      const lastHead = covers(period) ? undefined : heads.at(-1);
      const needed = largest([lastHead, ...vias.map(({ via }) => via)].map((head) => head?.index ?? 0));
      const shown = hubAnchors.at(-1)?.size ?? REGISTERED_SIZE;
      if (needed < shown) return;
      const next = hub.findings.find(({ size }) => size > shown);
      throw omitted(`the hub's after size ${shown}`, hub.chainId, next && isProven(next) ? undefined : next);
    },
  };
}
