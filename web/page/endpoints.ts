/** The reader's endpoints during one check. All its records share their answers. */
import type { Finding } from "../src/chain/anchors.js";
import { Rpc, RpcError } from "../src/chain/rpc.js";
import { type Anchoring, findAnchoring } from "./blocks.js";

/** An endpoint soon drops the state of the block that it called the latest, so answers are kept no longer. */
const FRESH_MS = 15_000;
/** The time that one check may spend, in all, on finding where anchors were made. */
const SEARCH_MS = 10_000;

export class Endpoints {
  readonly #urls: URL[];
  readonly #signal: AbortSignal;
  readonly #anchorings = new Map<string, Anchoring | undefined>();
  #rpcs: Rpc[] = [];
  #staleAt = 0;
  #searchMsLeft = SEARCH_MS;

  constructor(urls: readonly string[], signal: AbortSignal) {
    this.#urls = urls.map((url) => new URL(url));
    this.#signal = signal;
  }

  current(): Rpc[] {
    this.#signal.throwIfAborted();
    if (Date.now() > this.#staleAt) {
      this.#rpcs = this.#urls.map((url) => new Rpc(url));
      this.#staleAt = Date.now() + FRESH_MS;
    }
    return this.#rpcs;
  }

  /** Keeps the answers so far, so that a silent endpoint is waited for once, and not once for each record. */
  keepAnswers(): void {
    this.#staleAt = Infinity;
  }

  /** The ids of the chains that the endpoints serve. */
  async chains(): Promise<number[]> {
    const answers = await Promise.allSettled(this.current().map((rpc) => rpc.chainId()));
    return [...new Set(answers.flatMap((it) => (it.status === "fulfilled" ? [Number(it.value)] : [])))];
  }

  /** Undefined if no endpoint tells in time. */
  async anchoringOf(finding: Finding): Promise<Anchoring | undefined> {
    const key = `${finding.via?.log_id ?? finding.logId} ${finding.anchor.size}`;
    if (this.#anchorings.has(key) || this.#searchMsLeft <= 0) return this.#anchorings.get(key);

    const started = Date.now();
    const timeout = AbortSignal.timeout(this.#searchMsLeft);
    const tooLate = new Promise<undefined>((resolve) => {
      timeout.addEventListener("abort", () => {
        resolve(undefined);
      });
    });
    const search = findAnchoring(finding, this.current(), [this.#signal, timeout]).catch((error: unknown) => {
      if (!(error instanceof RpcError) && !timeout.aborted && !this.#signal.aborted) throw error;
      return undefined;
    });
    this.#anchorings.set(key, await Promise.race([search, tooLate]));
    this.#searchMsLeft -= Date.now() - started;
    return this.#anchorings.get(key);
  }
}
