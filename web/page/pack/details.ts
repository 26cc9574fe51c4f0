/** The end of an audit's report: its limits, and what it takes to repeat it. It never names an endpoint. */
import { nameOf } from "../../src/audit/generations.js";
import type { Period } from "../../src/audit/period.js";
import type { Generation } from "../../src/audit/report.js";
import type { Found } from "../../src/audit/verdict.js";
import { chainOf, formatTime } from "../../src/chain/chains.js";
import { type Child, code, el, facts, foreign, plural, section, sentence } from "../dom.js";
import { longTime } from "../wording.js";
import type { Audited } from "./audited.js";

const MAX_LISTED = 20;

const entries = (count: number | null): string => plural(count ?? 0, "entry", "entries");

/** One line for each text. The keeper decides how many there are, so the list has an end. */
function lines(texts: readonly string[], draw: (text: string) => Child = (text) => text): Child {
  const rest = texts.length - MAX_LISTED;
  const shown = texts.slice(0, MAX_LISTED).map((text) => el("div", {}, draw(text)));
  return texts.length > 0 && el("div", {}, ...shown, rest > 0 && `and ${rest} more`);
}

export function limitsSection({ report }: Audited): HTMLElement {
  const items = [
    "Whether everything that happened was recorded, and truthfully: an audit shows only that nothing anchored was changed or withheld.",
    ...report.not_checked.map(({ text }) => sentence(text)),
  ];
  return section(
    "not-checked",
    "What was not checked",
    el("ul", {}, ...items.map((text) => el("li", {}, text))),
  );
}

function generationInWords(generation: Generation): string {
  const states = {
    audited: "audited here",
    included: `anchored ${entries(generation.size)}, with which this history starts`,
    lost: `anchored ${entries(generation.size)}, some of which are not in this history`,
    not_found: "not registered",
    unknown: "could not be looked up",
  };
  return sentence(`${nameOf(generation)}: ${states[generation.state]}`);
}

function foundRows({ report }: Audited, { history }: Found): [Child, Child][] {
  const proven = report.anchors.filter(({ verdict }) => verdict === "proven");
  const chains = [
    ...new Set(proven.map(({ chain_id }) => `${chainOf(chain_id).name} (chain id ${chain_id})`)),
  ];
  const distinct = (texts: string[]): Child => lines([...new Set(texts)], code);
  const isFirst = ({ generation, member_generation }: Generation): boolean =>
    generation === 0 && !member_generation;
  return [
    ["Claimed log name", foreign(history.genesis.name)],
    ["Log's origin", code(history.genesis.origin)],
    [
      "Contents",
      `${entries(history.size)}, ${plural(history.runs.byId.size, "run")}, ${plural(report.key_changes, "change of keys", "changes of keys")}`,
    ],
    ["As a hub", report.members > 0 && `The heads of ${plural(report.members, "member")}`],
    ["Root of the entries", code(history.root)],
    [
      "Anchors",
      report.anchors.length > 0 &&
        `${proven.length.toLocaleString("en")} of ${report.anchors.length.toLocaleString("en")} proven`,
    ],
    ["Chains", lines(chains)],
    [
      "No later than",
      report.no_later_than !== null &&
        el("span", {}, longTime(report.no_later_than), ", if the chain's clock ran as far behind as it can"),
    ],
    ["Registry contract", distinct(proven.map(({ registry }) => registry))],
    ["Proven under log id", distinct(proven.map(({ log_id }) => log_id))],
    ["Hub's origin", distinct(proven.flatMap(({ via }) => via?.hub ?? []))],
    ["Registrations", !report.generations.every(isFirst) && lines(report.generations.map(generationInWords))],
  ];
}

function exactPeriod({ from, to }: Period): string {
  const start = from === null ? "the log's start" : formatTime(from);
  return to === null ? `From ${start} on` : `From ${start} until just before ${formatTime(to)}`;
}

export function detailsSection(audited: Audited): HTMLElement {
  const { report, found, handover, period, settings } = audited;
  const given = (...texts: (string | undefined)[]): Child =>
    lines(
      texts.filter((text) => text !== undefined),
      (text) => el("code", {}, foreign(text)),
    );
  return section(
    "details",
    "Details",
    facts([
      ["Result", given(report.code ?? report.verdict ?? undefined)],
      ["Checked on", el("span", {}, longTime(Math.floor(Date.now() / 1000)), ", by this device's clock")],
      ["Period", exactPeriod(period)],
      ["Log file", foreign(handover.log[0])],
      [
        "Hub's log file",
        lines(
          handover.hubs.map(([name]) => name),
          foreign,
        ),
      ],
      ["Run files", handover.runFiles ? handover.runFiles.length.toLocaleString("en") : "None given"],
      ["Expected log ids", settings.logIds ? given(...settings.logIds) : "None given"],
      ["Expected origin", given(settings.origin)],
      ["Expected key", given(settings.key)],
      ["Trusted registries", given(...(settings.registries ?? []))],
      ...(found ? foundRows(audited, found) : []),
    ]),
  );
}
