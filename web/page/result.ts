/** The result for one record, laid out to be read or printed. It never names an endpoint. */
import type { Receipt } from "../src/receipt.js";
import { blockName } from "./blocks.js";
import type { Check } from "./check.js";
import { fieldsSection, textsSection, withTexts } from "./content.js";
import { checkedOn, codes, notCheckedSection, pinFacts } from "./details.js";
import { code, el, facts, foreign, plural, section } from "./dom.js";
import { eventSection, runSection } from "./events.js";
import { wordingOf } from "./failures.js";
import { pathToAnchor } from "./path.js";
import type { Text } from "./texts.js";
import type { Wording } from "./wording.js";

export function verdictCard({ tone, label, headline, paragraphs }: Wording): HTMLElement {
  return el(
    "section",
    { id: "verdict", "data-tone": tone, tabindex: -1, "aria-labelledby": "label headline" },
    el("p", { id: "label", class: "label" }, label),
    el("h2", { id: "headline" }, ...headline),
    ...paragraphs.map((parts) => parts.some(Boolean) && el("p", {}, ...parts)),
  );
}

function detailsSection(check: Check, { genesis }: Receipt): HTMLElement {
  const { report, evidence, file, settings, dating, anchoring } = check;
  const { subject } = report;
  const block = (number: bigint | undefined): string | undefined =>
    dating && number !== undefined ? blockName({ chainId: dating.anchor.chainId, number }) : undefined;
  return section(
    "details",
    "Details",
    facts([
      ["Code for the record", codes(report.code ?? report.verdict ?? undefined)],
      checkedOn(),
      [subject?.type === "run" ? "Run file" : "Receipt", foreign(evidence.path)],
      ["File", file && el("span", {}, foreign(file.path), `, ${plural(file.file.size, "byte")}`)],
      ["Stamped fingerprint", subject?.type === "stamp" && code(`${subject.digest} (${subject.kind})`)],
      ["Claimed log name", foreign(genesis.name)],
      ["Log's origin", code(genesis.origin)],
      ...pinFacts(settings),
      ["Anchored in", block(anchoring?.block)],
      ["Transaction", codes(anchoring?.transaction)],
      ["Confirmed by", block(dating?.seenIn)],
      ["Block hash entered", codes(settings.block?.hash)],
      ["Chain id", dating && String(dating.anchor.chainId)],
      ["Registry contract", codes(dating?.anchor.registry)],
      ["Log id", codes(dating?.logId)],
      ["Anchored root", codes(dating?.root)],
      ["Hub's origin", codes(dating?.via?.hub)],
      ["Hub's log id", codes(dating?.via?.log_id)],
    ]),
  );
}

export async function resultOf(check: Check, texts: Text[]): Promise<HTMLElement[]> {
  const { report, receipt } = check;
  const card = verdictCard(withTexts(wordingOf(check), check, texts));
  // Reading stopped early, so nothing can be said of the other checks.
  const unread =
    report.code && ["malformed", "unsupported_version", "unknown_algorithm"].includes(report.code);
  if (!receipt || unread) return [card];
  return [
    card,
    textsSection(check, texts),
    fieldsSection(check),
    eventSection(check),
    el(
      "div",
      { class: "columns" },
      section("path", "From the record to the chain", pathToAnchor(check, receipt)),
      report.verdict !== "invalid" && notCheckedSection([check]),
    ),
    detailsSection(check, receipt),
    await runSection(check, texts),
  ].filter((part) => part instanceof HTMLElement);
}
