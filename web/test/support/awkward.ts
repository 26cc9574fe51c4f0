/** Values on which JSON libraries tend to differ, and the many ways to spell one value. */
import { isObject, type Json, type JsonObject } from "../../src/json.js";
import type { Random } from "./random.js";

const STRINGS = [
  ...[
    "",
    "a",
    "A",
    "10",
    "9",
    "é",
    "e\u0301",
    "€",
    "😀",
    "\ufb33",
    "\u{10ffff}",
    "\uffff",
    "\ud7ff",
    "\ue000",
  ],
  ...[
    "\0",
    "\b\f\n\r\t",
    "\u001f",
    "\u007f",
    "\u0080",
    "\u2028\u2029",
    "\ufeff",
    "\ufffd",
    "\u202e",
    '"\\/',
    "}{",
  ],
  ...["__proto__", "constructor", "toJSON", "$serde_json::private::RawValue", "$serde_json::private::Number"],
];

const NUMBERS = [
  ...[
    0,
    -0,
    1,
    -1,
    0.1,
    4.5,
    1e-6,
    1e-7,
    5e-324,
    2.2250738585072014e-308,
    Number.MAX_VALUE,
    1e20,
    1e21,
    1e23,
  ],
  ...[
    2 ** 31,
    2 ** 32,
    2 ** 53 - 1,
    2 ** 53,
    2 ** 53 + 2,
    2 ** 63,
    -(2 ** 63),
    2 ** 64,
    1 / 3,
    1424953923781206 + 0.25,
  ],
];

export const awkwardString = (random: Random): string =>
  random.times(1 + random.int(2), () => random.pick(STRINGS)).join("");

function awkwardNumber(random: Random): number {
  const anyDouble = random.bytes(8).readDoubleBE();
  const ordinary = random.int(2 ** 48) * 10 ** (random.int(30) - 20);
  return random.pick([random.pick(NUMBERS), Number.isFinite(anyDouble) ? anyDouble : 0, ordinary]);
}

export const awkwardObject = (random: Random, depth = 2): JsonObject =>
  Object.fromEntries(
    random.times(random.int(5), () => [awkwardString(random), awkwardValue(random, depth - 1)]),
  );

export function awkwardValue(random: Random, depth = 2): Json {
  const choice = random.int(depth > 0 ? 7 : 5);
  if (choice === 6) return awkwardObject(random, depth);
  if (choice === 5) return random.times(random.int(4), () => awkwardValue(random, depth - 1));
  if (choice === 4) return random.pick([null, true, false]);
  return choice < 2 ? awkwardString(random) : awkwardNumber(random);
}

function spellNumber(random: Random, value: number): string {
  const plain = Object.is(value, -0) ? "-0" : String(value);
  const whole = Number.isSafeInteger(value) ? [`${plain}.0`, `${plain}e0`, `${plain}.000E+00`] : [];
  return random.pick([plain, plain, value.toExponential().toUpperCase(), value.toExponential(30), ...whole]);
}

function spellString(random: Random, value: string): string {
  const plain = JSON.stringify(value);
  if (value.length > 100 || !random.oneIn(4)) return random.oneIn(2) ? plain : plain.replaceAll("/", "\\/");
  const units = value.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  return `"${units.map((unit) => `\\u${random.oneIn(2) ? unit : unit.toUpperCase()}`).join("")}"`;
}

/** JSON text for `value`, with its own order of keys, escapes, number forms and white space. */
export function spell(random: Random, value: Json, space = random.pick(["", "", " ", "\r\n\t"])): string {
  if (typeof value === "number") return spellNumber(random, value);
  if (typeof value === "string") return spellString(random, value);
  if (Array.isArray(value)) return `[${value.map((item) => spell(random, item, space)).join(`,${space}`)}]`;
  if (!isObject(value)) return String(value);
  const members = Object.entries(value).map(
    ([key, item]) => `${spellString(random, key)}${space}:${spell(random, item, space)}`,
  );
  return `{${space}${(random.oneIn(2) ? members : members.reverse()).join(`,${space}`)}}`;
}

/** `text` as some editor might save it. */
export function save(random: Random, text: string): Buffer {
  const marked = `\ufeff${text}`;
  if (!random.oneIn(4)) return Buffer.from(random.oneIn(4) ? marked : text);
  const utf16 = Buffer.from(marked, "utf16le");
  return random.oneIn(2) ? utf16 : utf16.swap16();
}
