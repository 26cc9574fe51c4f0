/** Says which field of which event a dropped or pasted text is. */
import { commitmentsOf, disclosedIn } from "../src/content.js";
import type { Check } from "./check.js";
import { type Child, el, facts, foreign, plural, section } from "./dom.js";
import { eventLink } from "./events.js";
import { bestMatches, type Comparison, isExact, type Match, type Text } from "./texts.js";
import { allOf, nameOf, someOf, type Wording } from "./wording.js";

const MAX_FIELDS = 12;
const MAX_TEXTS_SHOWN = 5;
const OF_A_MODEL: Partial<Record<string, string>> = { input: " (the prompt)", output: " (the reply)" };

const PASTED_SHOWN = 40;

/** A pasted text goes by its first words, so that a printout shows which one it was. */
export function textName(text: Text): Child {
  if (text.pasted === undefined) return nameOf(text);
  const words = text.pasted.replace(/\s+/g, " ").trim();
  const start =
    words.length > PASTED_SHOWN ? `${words.slice(0, PASTED_SHOWN).replace(/\p{Cs}$/u, "")}…` : words;
  return el("span", {}, "The pasted text ", foreign(start));
}

function privateField(field: string, kind: string): Child[] {
  if (field.startsWith("private.")) return ["private field ", foreign(field.slice("private.".length), 60)];
  return [field, kind === "llm_call" && OF_A_MODEL[field]];
}

/** `the input of event 3, the output of event 7`. */
export function placesOf(matches: Match[], areLinks: boolean): Child[] {
  return someOf(matches, ({ field, kind, seq }) => {
    const event = `event ${seq}`;
    return ["the ", ...privateField(field, kind), " of ", areLinks ? eventLink(seq, event) : event];
  });
}

/** How a text that matches does so, as the words before and after the places that it matches. */
export function likeness(match: Match): [before: string, after: string] {
  if (!isExact(match)) return [" differs from ", ` only by ${allOf(match.differences)}.`];
  return [match.isJson ? " holds the same data as " : " is exactly ", "."];
}

function matchSentence({ report }: Check, matches: Match[], areLinks = true): Child[] {
  const [first] = matches;
  if (!first) return [];
  const [before, after] = likeness(first);
  const alike = matches.filter((match) => likeness(match).join() === [before, after].join());
  return [
    textName(first.text),
    before,
    ...placesOf(alike, areLinks && report.subject?.type === "run"),
    after,
  ];
}

function noMatch({ evidence }: Check, text: Text, { fields, comparable }: Comparison): Wording {
  const stamped = [!text.pasted && "If it is a stamped file and no prompt or output, add its own receipt."];
  if (comparable === 0) {
    const why =
      fields === 0
        ? "It records no prompt, output or other private text."
        : "The keeper left out what a comparison needs. Ask for a copy that discloses its salts.";
    return {
      tone: "wait",
      label: "Text not compared",
      headline: [textName(text), " cannot be compared with ", nameOf(evidence), "."],
      paragraphs: [[why], stamped],
    };
  }
  const hidden = fields - comparable;
  return {
    tone: "bad",
    label: "No match",
    headline: [textName(text), " matches nothing that ", nameOf(evidence), " discloses."],
    paragraphs: [
      [
        `It was compared with ${plural(comparable, "private field")}. One changed letter or space is enough to differ. `,
        hidden > 0 &&
          `It could still be ${hidden > 1 ? "one of " : ""}the ${plural(hidden, "field")} that the keeper did not disclose.`,
      ],
      stamped,
    ],
  };
}

/** The record's verdict, with what became of `texts`. A text that is not the recorded one takes the headline. */
export function withTexts(record: Wording, check: Check, texts: Text[]): Wording {
  const { comparison, report } = check;
  if (texts.length === 0) return record;
  if (!comparison) {
    const skipped = [
      ...someOf(texts, (text) => [textName(text)]),
      ": not compared, since the record did not pass.",
    ];
    return { ...record, paragraphs: [...record.paragraphs, skipped] };
  }

  const results = texts.map((text) => ({ text, matches: bestMatches(text, comparison.matches) }));
  const worst =
    results.find(({ matches }) => matches.length === 0) ??
    results.find(({ matches }) => !matches.some(isExact));
  const others = results.filter((result) => result !== worst);
  const sentences = others
    .slice(0, MAX_TEXTS_SHOWN)
    .map(({ text, matches }) =>
      matches[0] ? matchSentence(check, matches) : noMatch(check, text, comparison).headline,
    );
  if (others.length > MAX_TEXTS_SHOWN)
    sentences.push([
      `The other ${plural(others.length - MAX_TEXTS_SHOWN, "text is", "texts are")} listed below.`,
    ]);
  if (report.code !== null && comparison.matches.length > 0) {
    sentences.push(["A match counts only once the record itself is proven."]);
  }
  if (!worst) {
    const strong = sentences.map((parts) => [el("strong", {}, ...parts)]);
    return { ...record, paragraphs: [...strong, ...record.paragraphs] };
  }

  const own: Wording = worst.matches[0]
    ? {
        tone: "wait",
        label: "Not an exact match",
        headline: matchSentence(check, worst.matches),
        paragraphs: [
          ["Its words are the same as those recorded. Saving or pasting a text often makes such a change."],
        ],
      }
    : noMatch(check, worst.text, comparison);
  const itself = [el("strong", {}, `The record itself: ${record.label.toLowerCase()}. `), ...record.headline];
  return {
    ...own,
    tone: record.tone === "bad" ? "bad" : own.tone,
    paragraphs: [...own.paragraphs, ...sentences, itself, ...record.paragraphs],
  };
}

/** What is left unchecked of the private content, once texts have been compared. Null if nothing is. */
export function contentGap({ comparison, receipt }: Check, general: string): Child[] | null {
  const matched = new Set(comparison?.matches.filter(isExact).map(({ seq, field }) => `${seq} ${field}`));
  if (!comparison?.matches.length) return [general];
  const left = comparison.fields - matched.size;
  if (left === 0) return null;
  if (receipt?.subject.type !== "event")
    return [`The run's ${plural(left, "private field")} that no text matched exactly.`];
  const { event } = receipt.subject;
  const fields = [...commitmentsOf(event).keys()].filter((field) => !matched.has(`${event.seq} ${field}`));
  return [
    "The event's ",
    ...someOf(fields, (field) => privateField(field, event.kind)),
    ": no text matched exactly.",
  ];
}

/** For each private field of a single event, whether it can be compared, and what matched it. */
export function fieldsSection({ receipt, comparison, fault }: Check): Child {
  if (receipt?.subject.type !== "event" || fault) return null;
  const { event, salts } = receipt.subject;
  const fields = [...commitmentsOf(event).keys()];
  if (fields.length === 0) return null;
  const disclosed = new Set(disclosedIn(event, salts).map(({ name }) => name));
  const stateOf = (field: string): Child[] => {
    const matches = comparison?.matches.filter((match) => match.field === field) ?? [];
    const match = matches.find(isExact) ?? matches[0];
    if (match) {
      const how = isExact(match) ? " matches it" : " nearly matches it";
      const fingerprint = el("code", { class: "fingerprint" }, `${match.text.digests.bytes ?? ""} (blake3)`);
      return [textName(match.text), `${how} (${plural(match.text.file.size, "byte")}).`, fingerprint];
    }
    if (!disclosed.has(field)) return ["Cannot be compared: the keeper did not disclose it."];
    return [
      comparison ? "No text matches it." : "Not compared.",
      el("span", { class: "screen-only" }, " Drop or paste a text to compare."),
    ];
  };
  const rows = fields
    .slice(0, MAX_FIELDS)
    .map((field): [Child, Child] => [
      el("span", {}, ...privateField(field, event.kind)),
      el("span", {}, ...stateOf(field)),
    ]);
  const more = fields.length - MAX_FIELDS;
  return section(
    "content",
    "Private content",
    facts(rows),
    more > 0 && el("p", { class: "help" }, `${plural(more, "more field")} not shown`),
  );
}

/** Every text and what it matched, when they are too many for the verdict. */
export function textsSection(check: Check, texts: Text[]): Child {
  const { comparison } = check;
  if (!comparison || texts.length <= MAX_TEXTS_SHOWN) return null;
  const item = (text: Text): HTMLElement => {
    const matches = bestMatches(text, comparison.matches);
    return el(
      "li",
      {},
      ...(matches[0] ? matchSentence(check, matches, false) : noMatch(check, text, comparison).headline),
    );
  };
  return section("texts", `The ${plural(texts.length, "text")}`, el("ul", {}, ...texts.map(item)));
}
