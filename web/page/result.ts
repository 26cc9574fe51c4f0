/** The result of a check, laid out to be read or printed. It never names an endpoint. */
import type { Receipt } from "../src/receipt.js";
import { type Check, eventsOf } from "./check.js";
import { button, type Child, code, el, facts, foreign, plural, section, sentence } from "./dom.js";
import { pathToAnchor } from "./path.js";
import { eventStop, timeline } from "./timeline.js";
import { datingAnchor, longTime, type Wording, wordingOf } from "./wording.js";

export function verdictCard({ tone, label, headline, paragraphs }: Wording): HTMLElement {
  return el(
    "section",
    { id: "verdict", "data-tone": tone, tabindex: -1, "aria-labelledby": "label headline" },
    el("p", { id: "label", class: "label" }, label),
    el("h2", { id: "headline" }, ...headline),
    ...paragraphs.map((parts) => parts.some(Boolean) && el("p", {}, ...parts)),
  );
}

function notCheckedSection({ report, file }: Check): HTMLElement {
  const items = [
    "Whether the record is true, or who first made it: a receipt shows only that it existed.",
    ...(file ? ["The file's name: only its contents are stamped."] : []),
    ...report.not_checked.map(({ text }) => sentence(text)),
  ];
  return section(
    "not-checked",
    "What was not checked",
    el("ul", {}, ...items.map((text) => el("li", {}, text))),
  );
}

function eventsSection({ report, evidence, events, eventCount, brokenCount }: Check): Child {
  const { subject, verdict } = report;
  if (subject?.type !== "run" && subject?.type !== "event") return null;
  const doubt = verdict !== "proven" && "This is what the file says; it is not proven. ";
  const note = (...parts: Child[]): HTMLElement =>
    el("p", { class: "help" }, doubt, ...parts, "Claimed times come from the keeper's own clock.");
  if (subject.type === "event") {
    const only = eventStop({ position: subject.event.seq, event: subject.event, broken: null });
    return section("events", "The event", note(), el("ol", { class: "rail" }, only));
  }
  return section(
    "events",
    `The run's ${plural(eventCount, "event")}`,
    note(brokenCount > 0 && `${plural(brokenCount, "event is", "events are")} marked as broken. `),
    timeline(events, eventCount, (from, to) => eventsOf(evidence, from, to)),
  );
}

function detailsSection(check: Check, { genesis }: Receipt): HTMLElement {
  const { report, evidence, file, options } = check;
  const { subject } = report;
  const dated = datingAnchor(check);
  const codes = (...texts: (string | undefined)[]): Child =>
    texts.some(Boolean) && el("code", {}, foreign(texts.join(" ")));
  return section(
    "details",
    "Details",
    facts([
      ["Result", codes(report.code ?? report.verdict ?? undefined)],
      ["Checked on", el("span", {}, longTime(Math.floor(Date.now() / 1000)), ", by this device's clock")],
      [subject?.type === "run" ? "Run file" : "Receipt", foreign(evidence.name)],
      ["File", file && el("span", {}, foreign(file.name), `, ${plural(file.size, "byte")}`)],
      ["Stamped fingerprint", subject?.type === "stamp" && code(`${subject.digest} (${subject.kind})`)],
      ["Claimed log name", foreign(genesis.name)],
      ["Log's origin", code(genesis.origin)],
      ["Expected origin", codes(options.origin)],
      ["Expected key", codes(options.key)],
      ["Expected log ids", codes(...(options.logIds ?? []))],
      ["Trusted registries", codes(...(options.registries ?? []))],
      ["Trusted block", codes(options.block?.hash)],
      ["Chain id", dated && String(dated.chain_id)],
      ["Registry contract", codes(dated?.registry)],
      ["Log id", codes(dated?.log_id)],
      ["Anchored root", codes(dated?.root)],
      ["Hub's origin", codes(dated?.via?.hub)],
      ["Hub's log id", codes(dated?.via?.log_id)],
    ]),
  );
}

export function resultOf(check: Check): HTMLElement[] {
  const { report, receipt } = check;
  const card = verdictCard(wordingOf(check));
  // Reading stopped early, so nothing can be said of the other checks.
  const unread =
    report.code && ["malformed", "unsupported_version", "unknown_algorithm"].includes(report.code);
  if (!receipt || unread) return [card];
  return [
    card,
    section("path", "From the record to the chain", pathToAnchor(check, receipt)),
    report.verdict !== "invalid" && notCheckedSection(check),
    eventsSection(check),
    detailsSection(check, receipt),
    button("Print or save as PDF", () => {
      window.print();
    }),
  ].filter((part) => part instanceof HTMLElement);
}
