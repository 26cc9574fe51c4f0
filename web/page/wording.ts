/** A good verdict in plain words, and the phrases that all verdicts share. */
import { chainOf } from "../src/chain/chains.js";
import { blockName } from "./blocks.js";
import type { Check } from "./check.js";
import { type Child, el, foreign, plural, type Tone } from "./dom.js";
import type { Picked } from "./task.js";

export interface Wording {
  tone: Tone;
  label: string;
  headline: Child[];
  paragraphs: Child[][];
}

export const invalid = (headline: Child[], ...paragraphs: Child[][]): Wording => ({
  tone: "bad",
  label: "Invalid",
  headline,
  paragraphs,
});

export const unchecked = (headline: Child[], ...paragraphs: Child[][]): Wording => ({
  tone: "plain",
  label: "Not checked",
  headline,
  paragraphs,
});

/** The verifier's own words, for whoever is asked to help. */
export const finding = ({ report }: Check): Child[] => [
  el("span", { class: "help" }, `Technical detail: ${report.message}.`),
];

const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeStyle: "medium", timeZone: "UTC" });
const AND = new Intl.ListFormat("en-GB");

/** A line may break between the day and the hour only. */
export function longTime(seconds: number): HTMLElement {
  const halves = `${DATE.format(seconds * 1000)} UTC`.split(" at ");
  return el("time", {}, halves.map((half) => half.replaceAll(" ", "\u00a0")).join(" at "));
}

export const nameOf = ({ file }: Pick<Picked, "file">): HTMLElement => foreign(file.name, 120);

/** `a, b and c`. */
export const allOf = (words: string[]): string => AND.format(words);

export const chainNames = (ids: number[]): string => allOf([...new Set(ids)].map((id) => chainOf(id).name));

/** The first few of `items` with commas between them, and how many more there are. */
export function someOf<Item>(items: Item[], draw: (item: Item) => Child[], most = 5): Child[] {
  const shown = items.slice(0, most).flatMap((item, at) => [at > 0 && ", ", ...draw(item)]);
  return [...shown, items.length > most && ` and ${(items.length - most).toLocaleString("en")} more`];
}

function recordName({ report: { subject }, file }: Check): Child[] {
  switch (subject?.type) {
    case "stamp":
      if (!file) return ["A file with the receipt's fingerprint"];
      return [subject.kind === "json" && "The data in ", nameOf(file)];
    case "run":
      return ["Run ", foreign(subject.run, 128), `, with its ${plural(subject.count, "event")},`];
    case "capsule":
      return ["The signed summary of run ", foreign(subject.run, 128)];
    case "event":
      return [`Event ${subject.event.seq} of run `, foreign(subject.event.run, 128)];
    default:
      return ["This statement of the log's keys"];
  }
}

const BOUND =
  "The stamp is bound to this log: whoever made it knew the file's fingerprint and named this log.";
const NOT_BOUND =
  "The stamp is not bound to this log, so the time says nothing of who had the file: it may have been made for another.";
export const NO_TIME =
  "No chain was asked, so this does not show when, nor that the keeper never signed another version.";

/** What weakens a proven verdict: a few words for its label, and a sentence. */
export function caveatsOf({
  report: { not_checked },
}: {
  report: { not_checked: { code: string }[] };
}): [short: string, long: string][] {
  const lacks = (code: string): boolean => not_checked.some((item) => item.code === code);
  const caveats: [applies: boolean, short: string, long: string][] = [
    [
      lacks("test_chain"),
      "on a test chain only",
      "Anyone can make a test chain say anything, so this proves nothing to others.",
    ],
    [!lacks("test_chain") && lacks("finality"), "but not final", "The chain could still undo this anchor."],
    [
      lacks("clock"),
      "by a clock with unknown rules",
      "This page cannot tell how far that chain's clock can be trusted.",
    ],
    [
      lacks("file"),
      "for the fingerprint alone",
      "Add the file itself, to see whether it is the one that was stamped.",
    ],
  ];
  return caveats.filter(([applies]) => applies).map(([, short, long]) => [short, long]);
}

export function latestPossible(seconds: number | null): Child[] {
  if (seconds === null) return [];
  return [
    "Allowing for how far a chain's clock can lag, the latest possible time is ",
    longTime(seconds),
    ".",
  ];
}

/** The block in which a proven record was anchored or, if that was not found, one that holds its anchor. */
export function blockOf({ dating, anchoring }: Check): string | undefined {
  if (dating?.seenIn === undefined) return undefined;
  const { chainId } = dating.anchor;
  return anchoring
    ? `anchored in ${blockName({ chainId, number: anchoring.block })}`
    : `confirmed by ${blockName({ chainId, number: dating.seenIn })}`;
}

export function proven(check: Check, time: number, chainId: number): Wording {
  const { report, dating, anchoring, settings } = check;
  const { subject } = report;
  const caveats = caveatsOf(check);
  const where = anchoring ? `, in block ${anchoring.block}` : "";
  const how = dating?.via ? ", through a hub that anchors many logs at once" : "";
  const trusted =
    settings.block && dating?.seenIn !== undefined && blockName({ chainId, number: dating.seenIn });
  return {
    tone: caveats.length > 0 ? "wait" : "good",
    label: `Proven ${caveats.map(([short]) => short).join(", ")}`.trim(),
    headline: [...recordName(check), " existed by ", longTime(time), "."],
    paragraphs: [
      [
        `That is the time on ${chainOf(chainId).name} at which the log holding it was anchored${where}${how}. `,
        ...latestPossible(report.no_later_than),
      ],
      [
        trusted &&
          `This was checked offline. It holds only if the hash that you entered is that of ${trusted}, from a source other than the keeper.`,
      ],
      [subject?.type === "stamp" && (report.bound ? BOUND : NOT_BOUND)],
      ...caveats.map(([, long]) => [long]),
      [subject?.type === "run" && subject.state === "abandoned" && "The run was abandoned, not finished."],
    ],
  };
}

export const intact = (check: Check): Wording => ({
  tone: "wait",
  label: "Intact, time not checked",
  headline: [...recordName(check), " is as the expected log signed it."],
  paragraphs: [[NO_TIME]],
});
