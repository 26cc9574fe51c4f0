/** Keeps asking the node how anchoring stands, whichever view is open. */
import type { NodeLink } from "./node.js";
import type { Alarm, Status } from "./replies.js";

export const REFRESH_SECONDS = 10;

const alarmsOf = (status: Status): Alarm[] =>
  [status, ...status.chains, ...status.hubs].flatMap(({ alarms }) => alarms);

export class StatusWatch {
  /** The node's last answer, and when it came, in Unix seconds by the reader's clock. */
  latest: { status: Status; alarms: number; at: number } | null = null;
  /** Why the last request failed, if it did. `latest` is then out of date. */
  failure: { error: unknown } | null = null;

  readonly #node: NodeLink;
  readonly #stopped: AbortSignal;
  readonly #changes = new EventTarget();
  #asking: Promise<void> | null = null;

  constructor(node: NodeLink, stopped: AbortSignal) {
    this.#node = node;
    this.#stopped = stopped;
    const timer = setInterval(() => void this.refresh(), REFRESH_SECONDS * 1000);
    stopped.addEventListener("abort", () => {
      clearInterval(timer);
    });
    // A browser slows or stops the timers of a tab that is out of sight.
    document.addEventListener("visibilitychange", () => void this.refresh(), { signal: stopped });
    void this.refresh();
  }

  /** Calls `listener` after each request, until `until` is aborted. */
  listen(listener: () => void, until: AbortSignal): void {
    this.#changes.addEventListener("change", listener, { signal: until });
  }

  /** Asks now, unless a request is under way. */
  refresh(): Promise<void> {
    return (this.#asking ??= this.#ask());
  }

  async #ask(): Promise<void> {
    try {
      const status = await this.#node.getQuickly<Status>("/v1/status");
      this.latest = { status, alarms: alarmsOf(status).length, at: Math.floor(Date.now() / 1000) };
      this.failure = null;
    } catch (error) {
      this.failure = { error };
    }
    this.#asking = null;
    if (!this.#stopped.aborted) this.#changes.dispatchEvent(new Event("change"));
  }
}
