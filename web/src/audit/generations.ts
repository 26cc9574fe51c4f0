/**
 * The other generations of a log. The registry lets a log only grow, but a keeper can register the same origin again,
 * under a new log id. What the others anchored is in a file only if their heads are prefixes of it.
 */
import type { Hex } from "../bytes.js";
import { chainOf } from "../chain/chains.js";
import { logIdOf } from "../chain/registry.js";
import type { Anchor } from "../receipt.js";
import { type Finding, isProven } from "./anchors.js";
import type { Chains } from "./chains.js";
import type { Head } from "./consistency.js";
import type { StartsWith } from "./history.js";
import { compareText } from "./lists.js";
import type { Generation } from "./report.js";

/** How many are asked about on each side. The keeper picks the numbers, and must not keep an audit busy for good. */
const MAX_ASKED = 64;

type Registration = Pick<Anchor, "chainId" | "registry" | "creator" | "generation">;

/** A generation, and what its registry says of it. */
export interface Surveyed extends Registration {
  logId: Hex;
  isAudited: boolean;
  head: Head | "not_found" | "unknown";
}

/** The generations with a proven anchor, and the others that the same creators registered on the same chains. */
export async function surveyGenerations(
  origin: Hex,
  findings: readonly Finding[],
  chains: Chains | null,
): Promise<Surveyed[]> {
  const direct = findings.filter((finding) => isProven(finding) && !finding.via);
  const audited = new Map<Hex, Registration>(direct.map(({ logId, anchor }) => [logId, anchor]));
  const found = new Map<Hex, Surveyed>();

  for (const [auditedId, own] of [...audited].sort(([a], [b]) => compareText(a, b))) {
    const { chainId, registry, creator } = own;
    const look = async (generation: number): Promise<Surveyed> => {
      const registration = { chainId, registry, creator, generation };
      const logId = logIdOf(registration, origin);
      const isAsked = logId !== auditedId && Math.abs(generation - own.generation) <= MAX_ASKED;
      const answer = isAsked ? await chains?.head({ chainId, registry, logId }) : undefined;
      const head = answer === null ? "not_found" : answer && "size" in answer ? answer : "unknown";
      return { ...registration, logId, isAudited: audited.has(logId), head };
    };

    // On either side, the one beyond the limit stands for all that were not asked about.
    for (let step = 0; step <= Math.min(own.generation, MAX_ASKED + 1); step++) {
      const earlier = await look(own.generation - step);
      found.set(earlier.logId, earlier);
    }
    for (let step = 1; chains && step <= MAX_ASKED + 1; step++) {
      const later = await look(own.generation + step);
      if (later.head !== "not_found") found.set(later.logId, later);
      if (typeof later.head === "string") break;
    }
  }
  return [...found.values()].sort(
    (a, b) => a.chainId - b.chainId || a.generation - b.generation || compareText(a.logId, b.logId),
  );
}

export const headsOf = (surveyed: readonly Surveyed[]): Head[] =>
  surveyed.flatMap(({ head }) => (typeof head === "string" ? [] : [head]));

/** How a generation relates to the log's file. */
export function generationOf(surveyed: Surveyed, startsWith: StartsWith): Generation {
  const { chainId, creator, generation, logId, head, isAudited } = surveyed;
  const state = typeof head === "string" ? head : startsWith(head) ? "included" : "lost";
  return {
    chain_id: chainId,
    creator,
    generation,
    log_id: logId,
    state: isAudited ? "audited" : state,
    size: typeof head === "string" ? null : head.size,
    hub: null,
    member_generation: null,
  };
}

export function nameOf({ chain_id, generation, hub, member_generation }: Generation): string {
  const registration = `generation ${generation} on ${chainOf(chain_id).name}`;
  if (hub === null) return registration;
  if (member_generation === null) return `the hub's ${registration}`;
  return `generation ${member_generation} at the hub (under the hub's ${registration})`;
}

/** For each generation that may have anchored something which the file lacks: why. */
export function doubtsAbout(generations: readonly Generation[]): string[] {
  return generations.flatMap((generation) => {
    const name = nameOf(generation);
    switch (generation.state) {
      case "lost":
        return `${name} anchored a history of ${generation.size ?? 0} entries that this one does not contain`;
      case "not_found":
        return `${name} was not registered by ${generation.creator}`;
      case "unknown":
        return `the head of ${name} is unknown`;
      default:
        return [];
    }
  });
}
