/** The reader's settings, and the inputs that appear once a receipt has been read. */
import { chainOf } from "../src/chain/chains.js";
import type { VerifyOptions } from "../src/index.js";
import type { Check } from "./check.js";
import { button, byId, el, foreign } from "./dom.js";

/** Offered, never asked unbidden: the reader chooses whom to trust. */
const PUBLIC_RPCS = new Map([
  [1, "https://ethereum.reth.rs/rpc"],
  [10, "https://mainnet.optimism.io"],
  [8453, "https://mainnet.base.org"],
  [42_161, "https://arb1.arbitrum.io/rpc"],
  [11_155_111, "https://11155111.rpc.thirdweb.com"],
  [11_155_420, "https://sepolia.optimism.io"],
  [84_532, "https://sepolia.base.org"],
  [421_614, "https://sepolia-rollup.arbitrum.io/rpc"],
]);
const MAX_CONTENT_INPUTS = 20;

const typed = (id: string): string | undefined => byId(id, HTMLInputElement).value.trim() || undefined;
const typedList = (id: string): string[] | undefined => typed(id)?.split(/,?\s+/);

function chosenContent(): VerifyOptions["content"] {
  const inputs = [...byId("content", HTMLElement).querySelectorAll("input")];
  const files = inputs.flatMap(({ name, files }) => (files?.[0] ? [[name, files[0]] as const] : []));
  const isPrivate = ([name]: readonly [string, File]): boolean => name.startsWith("private.");
  const named = files.filter(isPrivate).map(([name, file]) => [name.slice("private.".length), file] as const);
  return {
    ...Object.fromEntries(files.filter((entry) => !isPrivate(entry))),
    private: Object.fromEntries(named),
  };
}

export function readOptions(): VerifyOptions {
  const common = {
    content: chosenContent(),
    origin: typed("origin"),
    key: typed("key"),
    logIds: typedList("log-ids"),
    registries: typedList("registries"),
  };
  const mode = byId("mode", HTMLSelectElement).value;
  if (mode === "none") return { ...common, noTime: true };
  if (mode === "block") {
    return { ...common, block: { chainId: Number(typed("chain-id")), hash: typed("block-hash") ?? "" } };
  }
  return { ...common, rpcUrls: typedList("rpc"), finality: mode === "latest" ? "latest" : undefined };
}

export function showModeInputs(): void {
  byId("block", HTMLElement).hidden = byId("mode", HTMLSelectElement).value !== "block";
}

/** Offers a public endpoint for each chain that no given endpoint serves. */
export function suggestEndpoints({ report, options }: Check): void {
  const rpc = byId("rpc", HTMLInputElement);
  const lacking = report.anchors.filter(({ code }) => code === "no_chain" && !options.block);
  const offers = [...PUBLIC_RPCS]
    .filter(([chainId]) => lacking.some(({ chain_id }) => chain_id === chainId))
    .map(([chainId, url]) => {
      const offer = button(
        `Fill in ${new URL(url).host}, a public endpoint for ${chainOf(chainId).name}`,
        () => {
          rpc.value = `${rpc.value} ${url}`.trim();
          rpc.focus();
          offer.remove();
        },
      );
      return offer;
    });
  byId("suggestions", HTMLElement).replaceChildren(...offers);
}

/** Adds a file input for each piece of content whose salt the receipt discloses. */
export function offerContent({ receipt }: Check): void {
  const holder = byId("content", HTMLElement);
  if (receipt?.subject.type !== "event" || holder.hasChildNodes()) return;
  for (const [at, name] of [...receipt.subject.salts.keys()].slice(0, MAX_CONTENT_INPUTS).entries()) {
    const id = `content-${at}`;
    holder.append(
      el("label", { for: id }, "Compare a file with the event's ", foreign(name, 60)),
      el("input", { id, name, type: "file" }),
    );
  }
}

/** Removes the inputs that belonged to the last receipt. */
export function clearOffers(): void {
  for (const id of ["content", "suggestions"]) byId(id, HTMLElement).replaceChildren();
}
