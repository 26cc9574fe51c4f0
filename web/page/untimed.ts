/** Why a receipt that agrees with itself has no proven time, in plain words. */
import { datingsOf } from "../src/chain/anchors.js";
import type { PendingCode } from "../src/fault.js";
import type { AnchorCode } from "../src/report.js";
import { blockName } from "./blocks.js";
import type { Check } from "./check.js";
import type { Child } from "./dom.js";
import { fieldName } from "./form.js";
import { chainNames, finding, invalid, nameOf, unchecked, type Wording } from "./wording.js";

const UPGRADED = "Ask the keeper for the upgraded receipt";
const ANYONE = "Nothing is wrong so far, but anyone can make a receipt: only the blockchain can confirm it. ";

const pending = (headline: Child[], advice: string): Wording => ({
  tone: "wait",
  label: "Pending",
  headline,
  paragraphs: [[advice]],
});

/** Whether the receipt has anchors, but none under a log id that the reader expects. */
export function isUnderOtherIds({ receipt, settings: { logIds } }: Check): boolean {
  const datings = receipt ? datingsOf(receipt) : [];
  return !!logIds && datings.length > 0 && !datings.some(({ logId }) => logIds.includes(logId));
}

function otherIds({ evidence, report, settings }: Check): Wording {
  const isOrigin = settings.logIds?.some((id) => id === report.origin);
  const advice = isOrigin
    ? `What you entered under ${fieldName("log-ids")} is an origin. It goes under ${fieldName("origin")}.`
    : `Its anchors are all under other ids than those under ${fieldName("log-ids")}, and waiting will not change this receipt. ` +
      "Compare what you entered with your contract. If it is right, the record may be in a second history: " +
      "ask the keeper for a receipt under the agreed id.";
  return {
    tone: "bad",
    label: "Another log id",
    headline: [nameOf(evidence), " is not anchored under the log id that you expect."],
    paragraphs: [[advice]],
  };
}

function offline({ evidence, file, claims, settings, task }: Check, chains: string): Wording {
  const name = nameOf(evidence);
  const blocks = (claims?.blocks ?? []).map(blockName);
  const entered = blocks.find((block) => task.blockHashes?.has(block));
  if (blocks.length === 0) {
    return unchecked(
      [name, " cannot be checked offline."],
      [`It holds no evidence for that. ${UPGRADED}, or use an endpoint for ${chains}.`],
    );
  }
  if (!settings.block || !entered) {
    return unchecked(
      [`Look up ${blocks.slice(0, 3).join(" or ")}, to check the time of `, nameOf(file ?? evidence), "."],
      [ANYONE, "Find that block in a source that is not the keeper's, enter its hash, and press Check."],
    );
  }
  return unchecked(
    ["The hash that you entered does not fit ", name, "."],
    [
      `It must be the hash of ${entered} itself, and not its parent's or a transaction's. `,
      "If it is, the receipt's evidence is not from that chain. Do not rely on it, and use an endpoint instead.",
    ],
  );
}

function noChain(check: Check, chains: string): Wording {
  const { evidence, file, task, servedChains } = check;
  const name = nameOf(file ?? evidence);
  if (task.blockHashes) return offline(check, chains);
  if (servedChains.length > 0) {
    return unchecked(
      [`The endpoint is for ${chainNames(servedChains)}, but `, name, ` is anchored on ${chains}.`],
      [`This says nothing against the record. Under ${fieldName("rpc")}, enter one for ${chains}.`],
    );
  }
  const next = task.hasEndpoint
    ? "Press Check to ask your endpoint."
    : `Enter a blockchain endpoint for ${chains} and press Check, or check offline.`;
  return unchecked(["The time of ", name, " has not been checked yet."], [ANYONE, next]);
}

export function timeFailure(check: Check, code: AnchorCode | PendingCode): Wording {
  const { evidence, findings, settings } = check;
  const name = nameOf(evidence);
  const chains = chainNames(
    findings.filter(({ status }) => status === code).map(({ anchor }) => anchor.chainId),
  );
  switch (code) {
    case "no_chain":
      return noChain(check, chains);
    case "chain_unreachable":
      return unchecked(
        [
          "The endpoint gave no usable answer, so the time of ",
          nameOf(check.file ?? evidence),
          " is not checked.",
        ],
        [
          `This says nothing against the record. Look over the address under ${fieldName("rpc")}, `,
          `or try another for ${chains}: not all of them accept requests from a browser.`,
        ],
        finding(check),
      );
    case "untrusted_registry":
      return unchecked(
        [name, " is anchored in a contract that this page does not trust."],
        [
          "Such a contract could report any time. ",
          `Enter its address under ${fieldName("registries")} only if you know how it was deployed.`,
        ],
        finding(check),
      );
    case "anchor_mismatch":
      return invalid(
        [name, ` names an anchor that ${chains} does not confirm.`],
        [
          settings.block
            ? "The receipt's evidence does not show that anchor, with that time, in the block that you looked up."
            : "The chain does not hold that anchor with that time. If that surprises you, try another endpoint.",
        ],
        finding(check),
      );
    case "not_final":
      return pending(
        ["The anchor of ", name, ` is not final on ${chains} yet.`],
        "Nothing is wrong so far. Check again later: it often takes under an hour.",
      );
    case "not_anchored":
      if (isUnderOtherIds(check)) return otherIds(check);
      return pending([name, " was made before the record had a proven time."], `${UPGRADED}, which has one.`);
    case "run_open":
      if (isUnderOtherIds(check)) return otherIds(check);
      return pending(
        ["The run in ", name, " had not ended when the file was made."],
        "More events may follow, so the file cannot show the whole run. Ask the keeper for the finished one.",
      );
  }
}
