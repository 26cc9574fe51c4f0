/** The few JSON-RPC reads that verifying needs. */
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { bigEndian, type Hex } from "../bytes.js";

const TIMEOUT_MS = 30_000;
/** The pauses before asking again, when an endpoint limits the rate of requests. */
const RETRY_DELAYS_MS = [250, 500, 1000, 2000, 4000];
/** The JSON-RPC errors by which providers report a rate limit, often inside an HTTP 200. */
const RATE_LIMIT_CODES: unknown[] = [429, 1008, -32005, -32007, -32012, -32016, -32055];
const RATE_LIMIT_WORDS = /rate limit|rate exceeded|request limit|too many requests/i;
const MAX_REPLY_BYTES = 8 << 20;

/** A URL often holds an API key, and a server may echo it, so no message quotes the URL or the server. */
export class RpcError extends Error {}

/** The endpoint is limiting the rate of requests, so the same request may work later. */
class BusyError extends RpcError {}

export interface Header {
  number: bigint;
  time: bigint;
}

function quantity(value: unknown, what: string): bigint {
  if (typeof value === "string" && /^0x[\da-f]{1,64}$/i.test(value)) return BigInt(value);
  throw new RpcError(`the RPC gave no ${what}`);
}

const hexNumber = (value: bigint): Hex => `0x${value.toString(16)}`;

const member = (value: unknown, name: string): unknown => (Object(value) as Record<string, unknown>)[name];

function limitedBody(response: Response): Response {
  let total = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((total += chunk.length) > MAX_REPLY_BYTES)
        throw new RpcError("the RPC's answer is larger than 8 MiB");
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(limit));
}

/** One endpoint, for one verification: each question is asked once and its answer kept. */
export class Rpc {
  readonly #url: URL;
  readonly #answers = new Map<string, Promise<unknown>>();
  /** Requests that met a rate limit try again one at a time. This is the last in that queue. */
  #retries: Promise<unknown> = Promise.resolve();

  constructor(url: URL) {
    this.#url = url;
  }

  async chainId(): Promise<bigint> {
    return quantity(await this.#call("eth_chainId", []), "chain id");
  }

  async header(which: "finalized" | "latest" | bigint): Promise<Header> {
    const tag = typeof which === "string" ? which : hexNumber(which);
    const block = await this.#call("eth_getBlockByNumber", [tag, false]);
    return {
      number: quantity(member(block, "number"), `${tag} block`),
      time: quantity(member(block, "timestamp"), `${tag} block`),
    };
  }

  /** Reads storage, not a view function: an empty slot is then an answer, which no error can be taken for. */
  async storage(address: Hex, slot: Hex, block: bigint): Promise<bigint> {
    return quantity(await this.#call("eth_getStorageAt", [address, slot, hexNumber(block)]), "storage");
  }

  /** The block and transaction in which `address` emitted exactly this event, within `from` to `to`. */
  async findEvent(
    { address, topics, data }: { address: Hex; topics: Hex[]; data: Hex },
    from: bigint,
    to: bigint,
  ): Promise<{ block: bigint; transaction: Hex } | undefined> {
    const filter = { address, topics, fromBlock: hexNumber(from), toBlock: hexNumber(to) };
    const events = await this.#call("eth_getLogs", [filter]);
    if (!Array.isArray(events)) throw new RpcError("the RPC gave no list of events");
    const found: unknown = events.find((event) => member(event, "data") === data);
    if (found === undefined) return undefined;
    return {
      block: quantity(member(found, "blockNumber"), "block number"),
      transaction: bigEndian(hexNumber(quantity(member(found, "transactionHash"), "transaction")), 32),
    };
  }

  #call(method: string, params: unknown[]): Promise<unknown> {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const answer = this.#answers.get(body) ?? this.#askPatiently(method, body);
    this.#answers.set(body, answer);
    return answer;
  }

  async #askPatiently(method: string, body: string): Promise<unknown> {
    try {
      return await this.#ask(method, body);
    } catch (error) {
      if (!(error instanceof BusyError)) throw error;
      // If a request ahead in the queue gives up, the limit is a lasting one, and this one gives up with it.
      const retry = this.#retries.then(() => this.#retry(method, body, error));
      this.#retries = retry.catch((failure: unknown) => {
        if (failure instanceof BusyError) throw failure;
      });
      this.#retries.catch(() => undefined);
      return retry;
    }
  }

  async #retry(method: string, body: string, refusal: BusyError): Promise<unknown> {
    for (const delay of RETRY_DELAYS_MS) {
      await new Promise((resolve) => setTimeout(resolve, delay));
      try {
        return await this.#ask(method, body);
      } catch (error) {
        if (!(error instanceof BusyError)) throw error;
      }
    }
    throw refusal;
  }

  async #ask(method: string, body: string): Promise<unknown> {
    let reply: unknown;
    try {
      reply = await limitedBody(await this.#post(body)).json();
    } catch (error) {
      if (error instanceof RpcError) throw error;
      throw new RpcError(
        error instanceof SyntaxError ? "the RPC's answer is not JSON" : "the RPC did not answer",
      );
    }
    const error = member(reply, "error") ?? null;
    if (error === null) return member(reply, "result");
    const code = member(error, "code");
    const detail = typeof code === "number" ? ` with error ${code}` : "";
    if (RATE_LIMIT_CODES.includes(code) || RATE_LIMIT_WORDS.test(String(member(error, "message"))))
      throw new BusyError(`the RPC is limiting the rate of requests${detail}`);
    throw new RpcError(`the RPC refused ${method}${detail}`);
  }

  async #post(body: string): Promise<Response> {
    // `fetch` refuses a URL with a user name or password in it.
    const url = new URL(this.#url);
    const headers = new Headers({ "content-type": "application/json" });
    if (url.username || url.password) {
      const login = decodeURIComponent(`${url.username}:${url.password}`);
      headers.set("authorization", `Basic ${base64.encode(utf8ToBytes(login))}`);
      url.username = url.password = "";
    }
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { method: "POST", headers, body, signal, credentials: "omit" });
    if (response.ok) return response;
    await response.body?.cancel();
    const Failure = [429, 503].includes(response.status) ? BusyError : RpcError;
    throw new Failure(`the RPC answered with HTTP status ${response.status}`);
  }
}
