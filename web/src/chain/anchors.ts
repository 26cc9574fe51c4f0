/** Asks the chain, or a receipt's evidence, about each anchor. */
import { hash, type Hex } from "../bytes.js";
import type { Trust } from "../options.js";
import type { Anchor, Receipt } from "../receipt.js";
import released from "../registry.json" with { type: "json" };
import type { AnchorCode, ViaReport } from "../report.js";
import { ANVIL, chainOf } from "./chains.js";
import { blockNumberOf, provenStorage } from "./evidence.js";
import { holdsTime, logIdOf, memberLogId, slotOf } from "./registry.js";
import { Rpc, RpcError } from "./rpc.js";

export type AnchorStatus = "proven" | AnchorCode | "passed_over";

/** A claim that a chain holds a head of the log, directly or through a hub. */
export interface Dating {
  /** What the registry is said to hold: the log's own anchor, or its hub's. */
  anchor: Anchor;
  /** The log's own id, size and root, which pins and reports use. */
  logId: Hex;
  size: number;
  root: Hex;
  via: ViaReport | null;
}

export interface Finding extends Dating {
  status: AnchorStatus;
  message: string;
  /** For a proven anchor: the number of the block whose state was seen to hold it. */
  seenIn?: bigint | undefined;
}

type Answer = [AnchorStatus, message: string, seenIn?: bigint];

export const readsLatest = (trust: Trust, chainId: number): boolean =>
  !trust.block && (trust.finality ?? (chainId === ANVIL ? "latest" : "finalized")) === "latest";

export function askEvidence(anchor: Anchor, slot: Hex, block: NonNullable<Trust["block"]>): Answer {
  const { name } = chainOf(anchor.chainId);
  const { evidence } = anchor;
  if (anchor.chainId !== block.chainId) return ["no_chain", `the anchor is on ${name}, and the block is not`];
  if (!evidence) return ["no_chain", "the anchor carries no evidence for checking offline"];
  const number = blockNumberOf(evidence) ?? undefined;
  if (hash("keccak256", evidence.header) !== block.hash) {
    // The header's own hash is never told: handed back as the trusted one, it would make any receipt pass.
    const which = number === undefined ? "" : `: look up block ${number} of ${name}`;
    return ["no_chain", `the evidence is not for the block with the given hash${which}`];
  }

  const stored = provenStorage(evidence, anchor.registry, slot);
  if (!stored || !holdsTime(stored.value, anchor.time)) {
    return [
      "anchor_mismatch",
      "the evidence does not show this anchor, with this time, in the trusted block",
    ];
  }
  if (stored.codeHash !== released.code_hash) {
    return ["anchor_mismatch", "the contract that holds the anchor is not the Peaklog registry"];
  }
  return ["proven", `the trusted block of ${name} holds the anchor`, number];
}

async function askRpc(anchor: Anchor, slot: Hex, rpc: Rpc, latestDecides: boolean): Promise<Answer> {
  const { name } = chainOf(anchor.chainId);
  // The finalized header comes first. Whatever is older than it is then in the state that is read next.
  const final = latestDecides ? null : await rpc.header("finalized");
  const latest = await rpc.header("latest");
  const block = final && final.number > latest.number ? final.number : latest.number;
  const held = holdsTime(await rpc.storage(anchor.registry, slot, block), anchor.time);

  if (final && final.time <= BigInt(anchor.time)) {
    return ["not_final", `${name} ${held ? "holds the anchor, but " : ""}is not final up to its time yet`];
  }
  if (held) return ["proven", `${name} holds the anchor`, block];
  return ["anchor_mismatch", `${name} does not hold this anchor, with this time, for this log`];
}

export async function rpcFor(chainId: number, rpcs: Rpc[]): Promise<Rpc | undefined> {
  const ids = await Promise.allSettled(rpcs.map((rpc) => rpc.chainId()));
  const rpc = rpcs[ids.findIndex((id) => id.status === "fulfilled" && id.value === BigInt(chainId))];
  const silent = ids.find((id) => id.status === "rejected");
  if (!rpc && silent) throw silent.reason;
  return rpc;
}

/** Says that none of `rpcs`, which have all answered, serves this chain. */
async function noRpcFor(chainId: number, rpcs: Rpc[]): Promise<string> {
  const served = await Promise.all(rpcs.map(async (rpc) => chainOf(Number(await rpc.chainId())).name));
  const only = served.length > 0 ? `, only for ${[...new Set(served)].join(" and ")}` : "";
  return `no RPC was given for ${chainOf(chainId).name}${only}`;
}

async function ask({ anchor, logId, via }: Dating, trust: Trust, rpcs: Rpc[]): Promise<Answer> {
  if (trust.noTime) return ["passed_over", "the time was not to be checked"];
  if (trust.logIds?.includes(logId) === false) return ["passed_over", "the anchor is under another log id"];
  if (!trust.registries.includes(anchor.registry)) {
    return ["untrusted_registry", `the anchor is in ${anchor.registry}, which is not a known registry`];
  }
  const slot = slotOf(via?.log_id ?? logId, anchor.size, anchor.root);
  if (trust.block) return askEvidence(anchor, slot, trust.block);
  try {
    const rpc = await rpcFor(anchor.chainId, rpcs);
    if (!rpc) return ["no_chain", await noRpcFor(anchor.chainId, rpcs)];
    return await askRpc(anchor, slot, rpc, readsLatest(trust, anchor.chainId));
  } catch (error) {
    if (error instanceof RpcError) return ["chain_unreachable", error.message];
    throw error;
  }
}

export function datingsOf({ genesis: { origin }, anchors, via }: Receipt): Dating[] {
  const direct = anchors.map((anchor) => {
    return { anchor, logId: logIdOf(anchor, origin), size: anchor.size, root: anchor.root, via: null };
  });
  const throughHubs = via.map(({ hub, generation, size, root, index, anchor }) => {
    const hubLogId = logIdOf(anchor, hub);
    const report = { hub, log_id: hubLogId, size: anchor.size, root: anchor.root, index };
    return { anchor, logId: memberLogId(hubLogId, origin, generation), size, root, via: report };
  });
  return [...direct, ...throughHubs];
}

/** One finding for each item of `anchors`, then of `via`. Their paths must have been checked already. */
export async function checkAnchors(
  receipt: Receipt,
  trust: Trust,
  rpcs = trust.rpcUrls.map((url) => new Rpc(url)),
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const dating of datingsOf(receipt)) {
    const [status, message, seenIn] = await ask(dating, trust, rpcs);
    findings.push({ ...dating, status, message, seenIn });
  }
  return findings;
}
