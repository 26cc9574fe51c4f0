/** Outcomes that the node has not acknowledged. They are kept in memory, and sent again. */
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { ClientError } from "./error.js";

interface Kept {
  outcome: object;
  /** Why the last attempt failed. */
  error: ClientError;
  /** The attempt under way, which requests that overlap share. */
  sending: Promise<void> | null;
}

/** Whether sending the same again is no use. Of a proxy's errors, only "too large" says so. */
function isRefusal({ code, status }: ClientError): boolean {
  if (code === "not_a_node") return status === 413;
  return status !== null && status < 500 && status !== 429;
}

export class Outcomes {
  readonly #store: (run: string, outcome: object) => Promise<unknown>;
  readonly #keptByRun = new Map<string, Set<Kept>>();

  constructor(store: (run: string, outcome: object) => Promise<unknown>) {
    this.#store = store;
  }

  /** Records an outcome, or rejects. Unless the node refused it, it is then kept. */
  async send(run: string, fields: object): Promise<void> {
    // A reply can be lost. With an id, the outcome is stored once however often it is sent.
    const outcome = { id: bytesToHex(randomBytes(12)), ...fields };
    try {
      await this.#store(run, outcome);
    } catch (error) {
      if (error instanceof ClientError && !isRefusal(error)) {
        const ofRun = this.#keptByRun.get(run) ?? new Set();
        this.#keptByRun.set(run, ofRun.add({ outcome, error, sending: null }));
      }
      throw error;
    }
  }

  /** Tries the run's kept outcomes again. It never rejects, so one that cannot get through stops no other record. */
  async resend(run: string): Promise<void> {
    const waiting = [...(this.#keptByRun.get(run) ?? [])].filter(({ error }) => !isRefusal(error));
    await Promise.all(waiting.map((kept) => (kept.sending ??= this.#attempt(run, kept))));
  }

  /** Throws while an outcome of the run is kept, and once for each that was kept and then refused. */
  expectStored(run: string): void {
    const [kept] = this.#keptByRun.get(run) ?? [];
    if (!kept) return;
    const { code, message, status, hint } = kept.error;
    if (!isRefusal(kept.error)) {
      const unsent = `an action ran, but its outcome is not recorded yet: ${message}`;
      throw new ClientError(code, unsent, status, hint);
    }
    this.#drop(run, kept);
    const lost = `an action ran, but its outcome was refused: ${message}`;
    throw new ClientError("outcome_lost", lost, status, "do not repeat the action");
  }

  /** For a run that has ended, and so takes no more. */
  forget(run: string): void {
    this.#keptByRun.delete(run);
  }

  async #attempt(run: string, kept: Kept): Promise<void> {
    try {
      await this.#store(run, kept.outcome);
      this.#drop(run, kept);
    } catch (error) {
      if (error instanceof ClientError) kept.error = error;
    }
    kept.sending = null;
  }

  #drop(run: string, kept: Kept): void {
    const ofRun = this.#keptByRun.get(run);
    ofRun?.delete(kept);
    if (ofRun?.size === 0) this.forget(run);
  }
}
