/** What the page offers once it has read the files: blocks to look up, a place to paste, and the next step. */
import { chainOf } from "../src/chain/chains.js";
import { type Block, blockName } from "./blocks.js";
import { button, byId, type Child, el, plural } from "./dom.js";
import { asksEndpoint, timeMode } from "./form.js";
import type { Answer } from "./task.js";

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
const EXPLORERS = new Map([
  [1, "etherscan.io"],
  [10, "optimistic.etherscan.io"],
  [8453, "basescan.org"],
  [42_161, "arbiscan.io"],
  [11_155_111, "sepolia.etherscan.io"],
]);
const MAX_BLOCKS = 100;

function blockInput(block: Block, at: number, value: string): Child[] {
  const id = `block-hash-${at}`;
  const name = blockName(block);
  const host = EXPLORERS.get(block.chainId);
  const link =
    host &&
    el(
      "a",
      { href: `https://${host}/block/${block.number}`, target: "_blank", rel: "noreferrer" },
      `Look it up on ${host}`,
    );
  return [
    el("label", { for: id }, `Hash of ${name}`),
    el("input", { id, name, value, autocomplete: "off", spellcheck: "false" }),
    el("p", { class: "help" }, link ?? `The chain's id is ${block.chainId}.`),
  ];
}

/** Asks for the hash of each block, keeping those that are already entered. */
function offerBlocks(blocks: Block[]): void {
  const holder = byId("blocks", HTMLElement);
  const entered = new Map([...holder.querySelectorAll("input")].map(({ name, value }) => [name, value]));
  const more = blocks.length - MAX_BLOCKS;
  const inputs = blocks
    .slice(0, MAX_BLOCKS)
    .flatMap((block, at) => blockInput(block, at, entered.get(blockName(block)) ?? ""));
  holder.replaceChildren(
    el(
      "div",
      {},
      blocks.length === 0 &&
        el(
          "p",
          { class: "help" },
          "Once you choose a receipt that can be checked offline, its block is named here.",
        ),
      ...inputs,
      more > 0 &&
        el(
          "p",
          { class: "help" },
          `${plural(more, "more block")} not listed. Choose fewer records at once, or use an endpoint.`,
        ),
    ),
  );
}

/** Shows the inputs that these files need, and removes those that earlier files needed. */
export function offerInputs({ blocks = [], takesText = false }: Partial<Answer>): void {
  offerBlocks(blocks);
  byId("paste", HTMLElement).hidden = !takesText;
  if (!takesText) byId("pasted", HTMLTextAreaElement).value = "";
}

/** Changes a setting as the reader would, so that the page hears of it. */
function enter(field: HTMLInputElement | HTMLSelectElement, value: string): void {
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** The ways to have the time checked. `isAsked` says whether the entered endpoints have been asked already. */
export function nextSteps({ unaskedChains, blocks = [] }: Answer, isAsked: boolean): HTMLElement[] {
  if (unaskedChains.length === 0) return [];
  if (timeMode() === "block" && blocks.length > 0) {
    return [
      button("Enter the block's hash", () => {
        byId("block-hash-0", HTMLElement).focus();
      }),
    ];
  }
  if (!asksEndpoint()) return [];
  const rpc = byId("rpc", HTMLInputElement);
  if (rpc.value.trim() && !isAsked) {
    return [
      button("Ask the endpoint now", () => {
        byId("form", HTMLFormElement).requestSubmit();
      }),
    ];
  }
  const offers = [...PUBLIC_RPCS]
    .filter(([chainId, url]) => unaskedChains.includes(chainId) && !rpc.value.includes(url))
    .map(([chainId, url]) =>
      button(`Fill in ${new URL(url).host}, a public endpoint for ${chainOf(chainId).name}`, () => {
        enter(rpc, `${rpc.value} ${url}`.trim());
        rpc.focus();
      }),
    );
  const offline = button("Check offline instead", () => {
    enter(byId("mode", HTMLSelectElement), "block");
    byId("block-hash-0", HTMLElement).focus();
  });
  return blocks.length > 0 ? [...offers, offline] : offers;
}
