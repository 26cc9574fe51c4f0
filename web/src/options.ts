import type { Bytes, Hex } from "./bytes.js";
import { malformed, quote } from "./fault.js";
import registry from "./registry.json" with { type: "json" };
import type { SeenEvent } from "./run.js";

/** Hashes and addresses are hex in either case, with or without `0x`. */
export interface VerifyOptions {
  /** The stamped file's contents. Without it, only the digest in the receipt is dated. */
  file?: Bytes | undefined;
  /** Content to hold against an event's commitments. The receipt must disclose its salts. */
  content?:
    | {
        input?: Bytes | string;
        output?: Bytes | string;
        private?: Record<string, Bytes | string>;
        /** Content whose field is not known. The report's `matched_content` says which it is. */
        any?: Bytes | string;
      }
    | undefined;

  /** Require this log. */
  origin?: string | undefined;
  /** Require a log that has, or once had, this signing key: its key id or its public key. */
  key?: string | undefined;
  /** Count only the anchors made under these log ids. */
  logIds?: readonly string[] | undefined;

  /** JSON-RPC endpoints that you trust, one for each chain. */
  rpcUrls?: readonly string[] | undefined;
  /** Use no network: check the receipt's own evidence against a final block that you trust. */
  block?: { chainId: number; hash: string } | undefined;
  /** `latest` accepts an anchor that could still be undone. It is the default on chain 31337 only. */
  finality?: "finalized" | "latest" | undefined;
  /** Registry addresses to trust besides the released one. */
  registries?: readonly string[] | undefined;
  /** Ignore the chain, so that the best verdict is `intact`. Needs `origin` or `key`. */
  noTime?: boolean | undefined;

  /** Called for each event of a run file as it is read, before there is a verdict. */
  onEvent?: ((seen: SeenEvent) => void) | undefined;
}

/** The options that say whom and what to believe, checked and in lower case. */
export interface Trust {
  origin: Hex | undefined;
  key: Hex | undefined;
  logIds: Hex[] | undefined;
  rpcUrls: URL[];
  block: { chainId: number; hash: Hex } | undefined;
  finality: VerifyOptions["finality"];
  registries: Hex[];
  noTime: boolean;
}

const KNOWN: Record<keyof VerifyOptions, true> = {
  file: true,
  content: true,
  origin: true,
  key: true,
  logIds: true,
  rpcUrls: true,
  block: true,
  finality: true,
  registries: true,
  noTime: true,
  onEvent: true,
};

/** A misspelt pin must not pass for no pin. */
function refuseUnknown(given: object, known: string[]): void {
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) throw malformed(`there is no option ${quote(unknown)}`);
}

function hex(given: unknown, what: string, length?: number): Hex {
  const digits = typeof given === "string" ? given.trim().toLowerCase().replace(/^0x/, "") : "";
  if (!new RegExp(`^(?:[0-9a-f]{2}){${length ?? "32,"}}$`).test(digits)) {
    throw malformed(`${what} must be ${length ? length * 2 : "at least 64"} hex digits, with or without 0x`);
  }
  return `0x${digits}`;
}

function each<Item>(given: unknown, name: string, read: (item: unknown) => Item): Item[] {
  if (!Array.isArray(given)) throw malformed(`${name} must be an array`);
  return given.map(read);
}

function rpcUrl(given: unknown): URL {
  const text = String(given).trim();
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw malformed("an RPC address must be a URL that starts with https:// or http://");
  }
  return new URL(text);
}

export function readTrust(options: VerifyOptions): Trust {
  refuseUnknown(options, Object.keys(KNOWN));
  const { origin, key, logIds, block, finality } = options;
  const trust: Trust = {
    origin: origin === undefined ? undefined : hex(origin, "the origin", 32),
    key: key === undefined ? undefined : hex(key, "the key"),
    logIds: logIds === undefined ? undefined : each(logIds, "logIds", (id) => hex(id, "a log id", 32)),
    rpcUrls: each(options.rpcUrls ?? [], "rpcUrls", rpcUrl),
    block: block && { chainId: block.chainId, hash: hex(block.hash, "the block hash", 32) },
    finality,
    registries: [
      hex(registry.address, "the released registry", 20),
      ...each(options.registries ?? [], "registries", (address) => hex(address, "a registry address", 20)),
    ],
    noTime: options.noTime === true,
  };
  if (trust.logIds?.length === 0) throw malformed("logIds is empty: name a log id, or leave the option out");
  if (![undefined, "finalized", "latest"].includes(finality)) {
    throw malformed('finality must be "finalized" or "latest"');
  }
  if (block && !(Number.isSafeInteger(block.chainId) && block.chainId > 0)) {
    throw malformed("a block hash needs the id of its chain, as a whole number");
  }
  if (block && trust.rpcUrls.length > 0) throw malformed("give an RPC or a block hash, not both");
  if (trust.noTime && !trust.origin && !trust.key) {
    throw malformed("checking without time needs the expected origin or key: anyone can make a log");
  }
  return trust;
}

/** The content handed in for a named field, under `input`, `output` and `private.NAME`. */
export function readContent({ content = {} }: VerifyOptions): Map<string, Bytes | string> {
  refuseUnknown(content, ["input", "output", "private", "any"]);
  const { private: named = {} } = content;
  const plain = Object.entries(content).filter(([name]) => name === "input" || name === "output");
  const prefixed = Object.entries(named).map(([name, value]) => [`private.${name}`, value] as const);
  return new Map([...(plain as [string, Bytes | string][]), ...prefixed]);
}
