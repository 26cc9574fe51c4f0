/** Records runs on a node. */
import { Connection, notANode, runPath } from "./connection.js";
import { ClientError } from "./error.js";
import { exact } from "./exact.js";
import { Outcomes } from "./outcomes.js";

export interface ClientOptions {
  /** The node's address, such as `http://127.0.0.1:7325`. */
  url: string;
  /** A token with the `write` scope, or with `approve` to record only approvals, gate decisions and leases. */
  token: string;
  /** How long a request may take. Two minutes by default. */
  timeoutMs?: number;
}

/** An event's body. `input`, `output` and each member of `private` are hashed; the rest stays readable. */
export type Fields = Record<string, unknown>;

/** Something that a run read. */
export interface Read {
  /** A path or a URL. The node drops a URL's password, query and fragment, and hashes tokens in its path. */
  path: string;
  /** The commit at which it was read. */
  commit?: string;
  /** The bytes that were read, each range half-open, if not all. */
  ranges?: [start: number, end: number][];
  /** `ALGORITHM:hex` of the whole. */
  digest?: string;
}

/** The node's word that it has a request on disk. */
export interface Recorded {
  run: string;
  stored: number;
  /** How many events had been stored before, under the same `id`. */
  repeated: number;
  /** The position of each event in the run. */
  seqs: number[];
  new_reads: number;
}

export interface Ended {
  run: string;
  state: "sealed" | "abandoned";
  /** The number of events, and the root over them. */
  count: number;
  root: string;
  /** The capsule's position in the log. */
  index: number;
}

/** An action that ran: what it returned or threw, as `Promise.allSettled` gives it. */
export type Acted<Value> = PromiseSettledResult<Value> & {
  /** Null if the outcome is on record. Otherwise why it is not, or may not be, so far. */
  outcomeError: Error | null;
};

export class Client {
  readonly #node: Connection;
  readonly #timeoutMs: number;
  readonly #outcomes = new Outcomes((run, outcome) => this.#store(runPath(run, "/events"), [outcome], 1));

  constructor({ url, token, timeoutMs = 120_000 }: ClientOptions) {
    this.#node = new Connection(url, token);
    this.#timeoutMs = timeoutMs;
  }

  /**
   * Opens a run and returns its id. `fields` are those of its `run_open`, but `id` names the run. The run is
   * this token's: `writers` names the other tokens that may record in it.
   */
  async open(fields: Fields = {}): Promise<string> {
    const { run } = await this.#post("/v1/runs", exact(fields));
    if (typeof run !== "string") throw notANode("it names no run");
    return run;
  }

  /** Records all of the events durably, or none. One with an `id` is safe to send again. */
  async record(
    run: string,
    events: (Fields & { kind: string }) | readonly (Fields & { kind: string })[],
  ): Promise<Recorded> {
    const list = Array.from(Array.isArray(events) ? events : [events], exact);
    await this.#outcomes.resend(run);
    return this.#store(runPath(run, "/events"), list, list.length);
  }

  /** Adds reads to the run's manifest. `coverage` says how reads are observed; the default is `explicit`. */
  async read(run: string, reads: readonly Read[], coverage: readonly string[] = []): Promise<Recorded> {
    const body = exact({ reads, coverage });
    await this.#outcomes.resend(run);
    return this.#store(runPath(run, "/reads"), body, 0);
  }

  /**
   * Records first, then acts: `action` runs only once `intent` is on the node's disk. `describe` gives the
   * fields of the outcome; that of an action that throws is `{ status: "error" }`.
   *
   * This rejects only if it did not start the action. An `id` that the run already has is refused, since an
   * earlier call may have acted. Once the action has started it resolves, whatever goes wrong. An outcome
   * that the node could not take is kept, and is sent before the run's next request.
   */
  async act<Value>(
    run: string,
    intent: Fields,
    action: () => Value | PromiseLike<Value>,
    describe: (value: Value) => Fields = () => ({}),
  ): Promise<Acted<Value>> {
    const { stored, seqs } = await this.record(run, { ...exact(intent), kind: "intent" });
    if (stored !== 1) {
      const message = `this intent is event ${seqs.join()} already, so its action may have happened`;
      throw new ClientError("intent_repeated", message);
    }
    let settled: PromiseSettledResult<Value>;
    try {
      settled = { status: "fulfilled", value: await action() };
    } catch (reason) {
      settled = { status: "rejected", reason };
    }
    try {
      const outcome = settled.status === "fulfilled" ? exact(describe(settled.value)) : { status: "error" };
      await this.#outcomes.send(run, { ...outcome, kind: "outcome", intent: seqs[0] });
      return { ...settled, outcomeError: null };
    } catch (cause) {
      const outcomeError = cause instanceof Error ? cause : new Error("describe threw", { cause });
      return { ...settled, outcomeError };
    }
  }

  /**
   * Ends a run as it should end, if this token opened it. Every auditor can read `reason`.
   *
   * While an outcome that `act` kept is unsent, this rejects and the run stays open.
   */
  async seal(run: string, reason?: string): Promise<Ended> {
    await this.#outcomes.resend(run);
    this.#outcomes.expectStored(run);
    return this.#end(run, "/seal", reason);
  }

  /** Gives a run up, if this token opened it. Every auditor can read `reason`. */
  async abandon(run: string, reason?: string): Promise<Ended> {
    await this.#outcomes.resend(run);
    return this.#end(run, "/abandon", reason);
  }

  async #end(run: string, route: string, reason: string | undefined): Promise<Ended> {
    const reply = await this.#post(runPath(run, route), exact({ reason: reason ?? null }));
    if (reply.run !== run || typeof reply.root !== "string") throw notANode("it does not end the run");
    this.#outcomes.forget(run);
    return reply as unknown as Ended;
  }

  /** A 200 alone is no acknowledgement: any web server can give one. */
  async #store(path: string, body: object, events: number): Promise<Recorded> {
    const reply = await this.#post(path, body);
    if (typeof reply.stored !== "number" || !Array.isArray(reply.seqs) || reply.seqs.length !== events) {
      throw notANode("it does not acknowledge the record");
    }
    return reply as unknown as Recorded;
  }

  #post(path: string, body: object): Promise<Fields> {
    const signal = AbortSignal.timeout(this.#timeoutMs);
    return this.#node.json(path, { method: "POST", body: JSON.stringify(body), signal });
  }
}
