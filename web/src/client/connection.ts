/** Requests to one node with one token, for the recording client and the page's console. */
import { ClientError } from "./error.js";

/** For how long a request waits for its token's share or quota. */
const QUOTA_PATIENCE_MS = 30_000;

export const notANode = (why: string): ClientError =>
  new ClientError("not_a_node", `the reply is not that of a Peaklog node: ${why}`);

/** An id that passes the check is safe in a path. */
export function runPath(run: unknown, rest = ""): string {
  if (typeof run === "string" && /^[A-Za-z0-9][\w.:-]{0,127}$/.test(run)) return `/v1/runs/${run}${rest}`;
  const rule = "has 1 to 128 of A-Z a-z 0-9 . _ : - and starts with a letter or digit";
  throw new ClientError("bad_run_id", `a run's id ${rule}`);
}

/** What `fetch` threw is left behind, since it can quote the request. */
function unreachable(error: unknown): never {
  const { name, cause } = error as { name?: unknown; cause?: { code?: unknown } };
  const why = name === "TimeoutError" ? "it took too long" : cause?.code;
  const message = `no answer from the node${typeof why === "string" ? `: ${why}` : ""}`;
  throw new ClientError("node_unreachable", message);
}

async function objectIn(response: Response): Promise<Record<string, unknown> | null> {
  const text = await response.text().catch(unreachable);
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? (value as Record<string, unknown> | null) : null;
  } catch {
    return null;
  }
}

/** Waits, or ends early once `signal` aborts, which the next `fetch` then reports. */
function pause(milliseconds: number, signal: AbortSignal | null | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}

export class Connection {
  readonly #base: string;
  readonly #token: string;

  constructor(url: string, token: string | undefined) {
    const parsed = URL.canParse(url) ? new URL(url) : null;
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.href !== parsed.origin + parsed.pathname) {
      const rule = "is a URL with no user name or query, such as http://127.0.0.1:7325";
      throw new ClientError("bad_url", `a node's address ${rule}`);
    }
    this.#base = parsed.href.replace(/\/+$/, "");
    this.#token = token?.trim() ?? "";
    if (!/^[!-~]+$/.test(this.#token)) {
      throw new ClientError("bad_token", "the token is empty, or has characters that no token has");
    }
  }

  async json(path: string, request: RequestInit): Promise<Record<string, unknown>> {
    const reply = await objectIn(await this.#send(path, request));
    if (!reply) throw notANode("it is not a JSON object");
    return reply;
  }

  /** A reply's exact bytes. One that is cut short is an error. */
  async blob(path: string, request: RequestInit): Promise<Blob> {
    return (await this.#send(path, request)).blob().catch(unreachable);
  }

  /** Nothing is done of a request that gets 429, so it is sent again if the wait is short. */
  async #fetchWithinQuota(path: string, request: RequestInit): Promise<Response> {
    const deadline = performance.now() + QUOTA_PATIENCE_MS;
    for (;;) {
      const response = await fetch(this.#base + path, {
        ...request,
        headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
        redirect: "manual", // Neither the token nor a record goes anywhere else.
        cache: "no-store",
      }).catch(unreachable);
      const wait = response.status === 429 ? 1000 * Number(response.headers.get("retry-after")) : 0;
      if (!(wait > 0 && performance.now() + wait <= deadline)) return response;
      await response.body?.cancel().catch(unreachable);
      await pause(wait, request.signal);
    }
  }

  async #send(path: string, request: RequestInit): Promise<Response> {
    const response = await this.#fetchWithinQuota(path, request);
    if (response.ok) return response;

    const { code, message, hint } = (await objectIn(response)) ?? {};
    const { status } = response;
    if (typeof code !== "string" || typeof message !== "string") {
      throw new ClientError("not_a_node", `the reply has status ${status}, and is not a node's`, status);
    }
    // A proxy may quote the request's headers, and the node quotes what it refuses.
    const clean = (text: string): string => text.replaceAll(this.#token, "[token]");
    throw new ClientError(clean(code), clean(message), status, typeof hint === "string" ? clean(hint) : null);
  }
}
