/** The parts of a result that one record and many share. They never name an endpoint. */
import type { Check } from "./check.js";
import { contentGap } from "./content.js";
import { type Child, el, foreign, section, sentence } from "./dom.js";
import type { Settings } from "./task.js";
import { longTime } from "./wording.js";

export type Fact = [term: string, value: Child];

export const codes = (...texts: (string | undefined)[]): Child =>
  texts.some(Boolean) && el("code", {}, foreign(texts.join(" "), 1000));

export const checkedOn = (): Fact => [
  "Checked on",
  el("span", {}, longTime(Math.floor(Date.now() / 1000)), ", by this device's clock"),
];

export const pinFacts = ({ origin, key, logIds = [], registries = [] }: Settings): Fact[] => [
  ["Expected origin", codes(origin)],
  ["Expected key", key && el("code", {}, foreign(key, 132))],
  ["Expected log ids", codes(...logIds)],
  ["Trusted registries", codes(...registries)],
];

/** What the verdicts leave open. For many records, each gap that any of them has. */
export function notCheckedSection(checks: Check[], ...more: string[]): HTMLElement {
  const [only] = checks.length === 1 ? checks : [];
  const gaps = new Map(
    checks.flatMap(({ report }) => report.not_checked.map(({ code, text }) => [text, code])),
  );
  const hasMatches = checks.some(({ comparison }) => comparison?.matches.length);
  const inWords = ([text, code]: [string, string]): Child[] | null => {
    if (code === "content" && only) return contentGap(only, sentence(text));
    if (code === "content" && hasMatches)
      return ["Any private content other than the texts that are listed."];
    return code === "file" && !only ? null : [sentence(text)];
  };
  const items = [
    ["Whether the record is true, or who first made it: a receipt shows only that it existed."],
    checks.some(({ file }) => file) ? ["A file's name: only its contents are stamped."] : null,
    ...more.map((text) => [text]),
    ...[...gaps].map(inWords),
  ];
  return section(
    "not-checked",
    "What was not checked",
    el("ul", {}, ...items.map((parts) => parts && el("li", {}, ...parts))),
  );
}
