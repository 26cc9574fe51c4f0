/** From the anchors in a log file to what the chains say of each: step 3 of the format. */
import type { Hex } from "../bytes.js";
import { askEvidence } from "../chain/anchors.js";
import { chainOf } from "../chain/chains.js";
import { provenStorage } from "../chain/evidence.js";
import { holdsTime, logIdOf, memberLogId, slotOf } from "../chain/registry.js";
import type { Trust } from "../options.js";
import type { Anchor, ViaLine } from "../receipt.js";
import type { AnchorCode, AnchorReport, ViaReport } from "../report.js";
import type { Chains, Slot, Stored, Unanswered } from "./chains.js";
import type { Head } from "./consistency.js";
import { verdictFor } from "./fault.js";
import type { Progress } from "./source.js";

/** The size of a log's head in the registry before its first anchor: the genesis alone. */
export const REGISTERED_SIZE = 1;

/** A file's claim that a chain holds this head of the log, directly or through a hub. */
export interface Dating extends Head {
  /** The log's own id, which pins and reports use. */
  logId: Hex;
  /** What the registry is said to hold: the log's own anchor, or its hub's. */
  anchor: Anchor;
  via: (ViaReport & { generation: number }) | null;
}

/** Such a claim, once it has been judged. */
export interface Finding extends Dating {
  /** Null if it is proven. */
  code: AnchorCode | null;
  message: string;
  /** For a proven anchor: the size of the head that it extended. */
  previousSize: number | null;
}

type Judgement = Pick<Finding, "code" | "message" | "previousSize">;

export function datingOfAnchor(anchor: Anchor, origin: Hex): Dating {
  return { anchor, logId: logIdOf(anchor, origin), size: anchor.size, root: anchor.root, via: null };
}

export function datingOfVia({ hub, generation, size, root, index, anchor }: ViaLine, origin: Hex): Dating {
  const hubLogId = logIdOf(anchor, hub);
  const via = { hub, log_id: hubLogId, size: anchor.size, root: anchor.root, index, generation };
  return { anchor, logId: memberLogId(hubLogId, origin, generation), size, root, via };
}

/** Whether no pinned log id passes it over. */
export const counts = ({ logId }: Dating, { logIds }: Trust): boolean => logIds?.includes(logId) ?? true;

/** Whether it can prove a time. */
export const isTrusted = (dating: Dating, trust: Trust): boolean =>
  counts(dating, trust) && trust.registries.includes(dating.anchor.registry);

export const isProven = ({ code }: Finding): boolean => code === null;

/** The earliest at which its block can really have been made. An unknown lead counts as none. */
export const minedFrom = ({ anchor }: Dating): number => anchor.time - (chainOf(anchor.chainId).lead ?? 0);

/** The latest at which its block can really have been made, if its chain's clock is known. */
export function minedBy({ anchor }: Dating): number | null {
  const { slack } = chainOf(anchor.chainId);
  return slack === null ? null : anchor.time + slack;
}

function slotFor({ anchor, logId, via }: Dating): Slot {
  const slot = slotOf(via?.log_id ?? logId, anchor.size, anchor.root);
  return { chainId: anchor.chainId, registry: anchor.registry, slot };
}

const unproven = (code: AnchorCode, message: string): Judgement => ({ code, message, previousSize: null });

function proven({ anchor, via }: Dating, value: bigint): Judgement {
  const message = `anchored on ${chainOf(anchor.chainId).name}${via ? " through a hub" : ""}`;
  return { code: null, message, previousSize: Number(BigInt.asUintN(64, value >> 64n)) };
}

function againstChain(dating: Dating, answer: Stored | Unanswered): Judgement {
  if ("why" in answer) return unproven(answer.code, answer.why);
  const { chainId, time, size } = dating.anchor;
  const { name } = chainOf(chainId);
  // Blocks can share a time, so only a strictly later final block settles the anchor's.
  if (answer.finalTime !== null && answer.finalTime <= BigInt(time)) {
    return unproven("not_final", `${name} is not final up to the anchor's time yet`);
  }
  if (holdsTime(answer.value, time)) return proven(dating, answer.value);
  return unproven(
    "anchor_mismatch",
    `${name} does not hold the anchor of size ${size}, with its root and time`,
  );
}

function againstBlock(dating: Dating, block: NonNullable<Trust["block"]>): Judgement {
  const { anchor } = dating;
  const { slot } = slotFor(dating);
  const [status, message] = askEvidence(anchor, slot, block);
  const stored =
    status === "proven" && anchor.evidence && provenStorage(anchor.evidence, anchor.registry, slot);
  if (stored) return proven(dating, stored.value);
  return unproven(status === "no_chain" ? status : "anchor_mismatch", message);
}

/** One finding for each anchor that no pin passes over, in the file's order. None, if time is ignored. */
export async function judgeAnchors(
  datings: readonly Dating[],
  { trust, chains, progress }: { trust: Trust; chains: Chains | null; progress: Progress },
): Promise<Finding[]> {
  if (trust.noTime) return [];
  const asked = chains ? datings.filter((dating) => isTrusted(dating, trust)) : [];
  const slots = new Map(asked.map((dating) => [dating, slotFor(dating)]));
  const answers = await chains?.read([...slots.values()], progress);

  const judge = (dating: Dating): Judgement => {
    const slot = slots.get(dating);
    const answer = slot && answers?.get(slot);
    if (answer) return againstChain(dating, answer);
    if (trust.block && isTrusted(dating, trust)) return againstBlock(dating, trust.block);
    const { registry } = dating.anchor;
    return unproven("untrusted_registry", `the anchor is in ${registry}, which is not a known registry`);
  };
  return datings.filter((dating) => counts(dating, trust)).map((dating) => ({ ...dating, ...judge(dating) }));
}

export function anchorReport(finding: Finding): AnchorReport {
  const { anchor, logId, size, root, via, code, message } = finding;
  return {
    chain_id: anchor.chainId,
    registry: anchor.registry,
    log_id: logId,
    size,
    root,
    time: anchor.time,
    no_later_than: code ? null : minedBy(finding),
    via: via && { hub: via.hub, log_id: via.log_id, size: via.size, root: via.root, index: via.index },
    verdict: code ? (verdictFor(code) ?? "unchecked") : "proven",
    code,
    message,
  };
}
