/** Finds the private field of an event, such as a prompt, that a dropped or pasted text is. */
import type { Hex } from "../src/bytes.js";
import { commitmentsOf, type Disclosed, disclosedIn, opens } from "../src/content.js";
import { digestOf, noneIfFault, type RunLine, type Watcher } from "./reading.js";
import { type Form, otherFormsOf } from "./resaved.js";

/** Each text is tried against each field of each event, so their number is limited. */
export const MAX_TEXTS = 100;

export interface Text {
  file: File;
  /** The text itself, if it was pasted. */
  pasted: string | undefined;
  digests: Record<Disclosed["form"], Hex | undefined>;
  otherForms: Form[];
}

export interface Match {
  text: Text;
  /** The event's number. */
  seq: number;
  /** The event's kind. */
  kind: string;
  /** `input`, `output` or `private.NAME`. */
  field: string;
  /** Empty for an exact match. */
  differences: string[];
  isJson: boolean;
}

export interface Comparison {
  matches: Match[];
  /** How many private fields the events have, and for how many of them the evidence discloses the salt. */
  fields: number;
  comparable: number;
}

export const isExact = ({ differences }: Match): boolean => differences.length === 0;

export async function readText(source: File | string, watcher: Watcher): Promise<Text> {
  const pasted = typeof source === "string" ? source : undefined;
  const file = typeof source === "string" ? new File([source], "pasted") : source;
  const bytes = await digestOf("blake3", file, watcher);
  const json = await digestOf("json", file, watcher).catch(noneIfFault);
  return {
    file,
    pasted,
    digests: { bytes, json },
    otherForms: await otherFormsOf(file, "blake3", watcher),
  };
}

/** How `text` differs from the field. Undefined if it is another text altogether. */
function differencesFrom(field: Disclosed, text: Text): string[] | undefined {
  const digest = text.digests[field.form];
  if (digest && opens(digest, field)) return [];
  if (field.form === "json") return undefined;
  return text.otherForms.find((form) => opens(form.digest, field))?.differences;
}

type Line = Pick<RunLine, "event" | "salts">;

/** The events must have been verified: this only holds the texts against what they commit to. */
export async function compare(texts: Text[], lines: AsyncIterable<Line> | Line[]): Promise<Comparison> {
  const comparison: Comparison = { matches: [], fields: 0, comparable: 0 };
  for await (const { event, salts } of lines) {
    const { seq, kind } = event;
    comparison.fields += commitmentsOf(event).size;
    for (const field of disclosedIn(event, salts)) {
      comparison.comparable++;
      const isJson = field.form === "json";
      for (const text of texts) {
        const differences = differencesFrom(field, text);
        if (differences) comparison.matches.push({ text, seq, kind, field: field.name, differences, isJson });
      }
    }
  }
  return comparison;
}

/** The exact matches of `text`, or its near ones if it has none. */
export function bestMatches(text: Text, matches: Match[]): Match[] {
  const all = matches.filter((match) => match.text === text);
  return all.some(isExact) ? all.filter(isExact) : all;
}
