/** What an audit asks of the registries: logs' heads, and very many anchors. This only fetches. */
import { bigEndian, type Hex } from "../bytes.js";
import { readsLatest } from "../chain/anchors.js";
import { chainOf } from "../chain/chains.js";
import { headSlotOf } from "../chain/registry.js";
import { Rpc, RpcError } from "../chain/rpc.js";
import type { Trust } from "../options.js";
import type { Head } from "./consistency.js";
import { groupBy } from "./lists.js";
import type { Progress } from "./source.js";

/** How many slots are asked of one endpoint at the same time. */
const AT_ONCE = 8;
/** How many are read at one block. Nodes keep only recent state, so a long list moves on to newer blocks. */
const PER_BLOCK = 64;

/** A log in a registry. */
export interface LogAt {
  chainId: number;
  registry: Hex;
  logId: Hex;
}

/** Why a chain gave no answer. */
export interface Unanswered {
  code: "no_chain" | "chain_unreachable";
  why: string;
}

export interface Slot {
  chainId: number;
  registry: Hex;
  slot: Hex;
}

export interface Stored {
  value: bigint;
  /** The time of a finalized block that is not above the one read. Null if the latest block is to decide. */
  finalTime: bigint | null;
}

function reasonOf(error: unknown): string {
  if (error instanceof RpcError) return error.message;
  throw error;
}

/** The endpoints that the auditor trusts. Of several on one chain, the later ones are fallbacks. */
export class Chains {
  private constructor(
    private readonly trust: Trust,
    private readonly endpoints: Map<number, URL[]>,
    /** Why some endpoint did not say which chain it is on. */
    private readonly silence: string | undefined,
  ) {}

  static async connect(trust: Trust): Promise<Chains> {
    const ask = (url: URL): Promise<number | string> => new Rpc(url).chainId().then(Number, reasonOf);
    const answers = await Promise.all(trust.rpcUrls.map(ask));
    const endpoints = new Map<number, URL[]>();
    for (const [at, url] of trust.rpcUrls.entries()) {
      const id = answers[at];
      if (typeof id === "number") endpoints.set(id, [...(endpoints.get(id) ?? []), url]);
    }
    const silence = answers.find((answer) => typeof answer === "string");
    return new Chains(trust, endpoints, silence);
  }

  get ids(): number[] {
    return [...this.endpoints.keys()];
  }

  /** The log's head at the newest block, or null if the registry has no such log. */
  head({ chainId, registry, logId }: LogAt): Promise<Head | null | Unanswered> {
    return this.ask(chainId, async (rpc) => {
      const { number } = await rpc.header("latest");
      const slots = headSlotOf(logId);
      const size = BigInt.asUintN(64, await rpc.storage(registry, slots.size, number));
      if (size === 0n) return null;
      const root = await rpc.storage(registry, slots.root, number);
      return { size: Number(size), root: bigEndian(`0x${root.toString(16)}`, 32) };
    });
  }

  /** What each slot holds. Once all of a chain's endpoints have failed, it is asked no more. */
  async read(slots: readonly Slot[], progress: Progress): Promise<Map<Slot, Stored | Unanswered>> {
    const answers = new Map<Slot, Stored | Unanswered>();
    for (const [chainId, wanted] of groupBy(slots, (slot) => slot.chainId)) {
      for (let at = 0; at < wanted.length; at += PER_BLOCK) {
        const batch = wanted.slice(at, at + PER_BLOCK);
        const read = await this.ask(chainId, (rpc) => this.readAtOneBlock(rpc, chainId, batch));
        if ("why" in read) {
          for (const slot of wanted.slice(at)) answers.set(slot, read);
          break;
        }
        for (const [slot, stored] of read) answers.set(slot, stored);
        await progress.tell("chain", answers.size / slots.length);
      }
    }
    return answers;
  }

  private async readAtOneBlock(rpc: Rpc, chainId: number, slots: Slot[]): Promise<[Slot, Stored][]> {
    // The finalized header comes first. Whatever is older than it is then in the state that is read next.
    const final = readsLatest(this.trust, chainId) ? null : await rpc.header("finalized");
    const latest = await rpc.header("latest");
    const block = final && final.number > latest.number ? final.number : latest.number;
    const readOne = async (wanted: Slot): Promise<[Slot, Stored]> => {
      const value = await rpc.storage(wanted.registry, wanted.slot, block);
      return [wanted, { value, finalTime: final?.time ?? null }];
    };
    const read: [Slot, Stored][] = [];
    for (let at = 0; at < slots.length; at += AT_ONCE) {
      read.push(...(await Promise.all(slots.slice(at, at + AT_ONCE).map(readOne))));
    }
    return read;
  }

  /**
   * Puts `question` to the chain's endpoints until one answers. Each gets two tries, since behind a load balancer
   * one node may name a block that the next lacks. An `Rpc` keeps its answers, so each try has a new one.
   */
  private async ask<Answer>(
    chainId: number,
    question: (rpc: Rpc) => Promise<Answer>,
  ): Promise<Answer | Unanswered> {
    const urls = this.endpoints.get(chainId) ?? [];
    let failure = this.silence;
    for (const url of [...urls, ...urls]) {
      try {
        const answer = await question(new Rpc(url));
        // The next question need not wait for an endpoint that has just failed.
        this.endpoints.set(chainId, [url, ...urls.filter((other) => other !== url)]);
        return answer;
      } catch (error) {
        failure = reasonOf(error);
      }
    }
    const { name } = chainOf(chainId);
    if (failure !== undefined) return { code: "chain_unreachable", why: `cannot ask ${name}: ${failure}` };
    const served = this.ids.map((id) => chainOf(id).name).join(" and ");
    return { code: "no_chain", why: `no RPC was given for ${name}${served && `, only for ${served}`}` };
  }
}
