/** Requests to the node that served the page. None waits for ever. */
import { Connection } from "../../src/client/connection.js";
import { ClientError } from "../../src/index.js";
import { type Query, withQuery } from "./parts.js";
import { hasCode, hung } from "./trouble.js";

/** How long the node gets for its health or its status, which take it no work. */
const QUICK_MS = 8_000;
/** How long a node that is alive gets for any other answer but a download. */
const SLOW_MS = 300_000;

/** The page's own folder, so that a proxy may put the node under a prefix. Nothing else gets the token. */
const home = location.origin + location.pathname.replace(/\/[^/]*$/, "");

/** Runs `ask` with a signal that gives up after `limitMs`. */
async function within<Reply>(limitMs: number, ask: (signal: AbortSignal) => Promise<Reply>): Promise<Reply> {
  const limit = new AbortController();
  const timer = setTimeout(() => {
    limit.abort();
  }, limitMs);
  try {
    return await ask(limit.signal);
  } catch (error) {
    throw limit.signal.aborted ? hung() : error;
  } finally {
    clearTimeout(timer);
  }
}

/** Whether the node has no alarm, or null if it does not tell strangers. Throws if no node answers. */
export function askHealth(): Promise<boolean | null> {
  return within(QUICK_MS, async (signal) => {
    const reply = await fetch(`${home}/v1/health`, { redirect: "manual", cache: "no-store", signal }).catch(
      () => {
        throw new ClientError("node_unreachable", "no answer from the node");
      },
    );
    const body = (await reply.json().catch(() => null)) as { healthy?: unknown; code?: unknown } | null;
    if (typeof body?.healthy === "boolean") return body.healthy;
    // A tenant of a hub tells its health only to its own tokens.
    if (body?.code === "unauthorized") return null;
    throw new ClientError("not_a_node", "the reply is not a node's", reply.status);
  });
}

/**
 * Waits for an answer for as long as the node shows that it is alive. A question about a large log can rightly
 * take minutes, so a fixed limit would either cut that short, or be slow to notice a frozen node.
 */
async function whileAlive<Reply>(ask: (signal: AbortSignal) => Promise<Reply>): Promise<Reply> {
  const frozen = new AbortController();
  const timer = setInterval(() => {
    askHealth().catch((error: unknown) => {
      if (hasCode(error, "node_hung")) frozen.abort();
    });
  }, QUICK_MS / 2);
  try {
    return await ask(frozen.signal);
  } catch (error) {
    throw frozen.signal.aborted ? hung() : error;
  } finally {
    clearInterval(timer);
  }
}

/** The node, as one token sees it. */
export class NodeLink {
  readonly #connection: Connection;
  readonly #onRevoked: (error: unknown) => void;

  constructor(token: string, onRevoked: (error: unknown) => void) {
    this.#connection = new Connection(home, token);
    this.#onRevoked = onRevoked;
  }

  get<Reply>(path: string, query: Query, cancel: AbortSignal): Promise<Reply> {
    const ask = (limit: AbortSignal): Promise<Reply> =>
      whileAlive((frozen) => this.#json(withQuery(path, query), AbortSignal.any([cancel, limit, frozen])));
    return within(SLOW_MS, ask);
  }

  /** For what the node answers at once. */
  getQuickly<Reply>(path: string): Promise<Reply> {
    return within(QUICK_MS, (signal) => this.#json(path, signal));
  }

  async file(path: string, query: Query, name: string): Promise<File> {
    const ask = (signal: AbortSignal): Promise<Blob> =>
      this.#noticeRevoked(this.#connection.blob(withQuery(path, query), { signal }));
    return new File([await whileAlive(ask)], name);
  }

  #json<Reply>(path: string, signal: AbortSignal): Promise<Reply> {
    return this.#noticeRevoked(this.#connection.json(path, { signal })) as Promise<Reply>;
  }

  async #noticeRevoked<Reply>(asked: Promise<Reply>): Promise<Reply> {
    try {
      return await asked;
    } catch (error) {
      if (hasCode(error, "unauthorized")) this.#onRevoked(error);
      throw error;
    }
  }
}
