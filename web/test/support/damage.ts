/** One random change, to a value, its text or its bytes. Some changes are harmless, on purpose. */
import { isObject, type Json, type JsonObject } from "../../src/json.js";
import { awkwardString, awkwardValue } from "./awkward.js";
import type { Cheats } from "./log.js";
import type { Random } from "./random.js";

const NAMES = [
  ...[
    "peaklog-receipt/1",
    "peaklog-receipt/2",
    "peaklog-run/1",
    "peaklog-run/10",
    "peaklog-log/1",
    "peaklog-run/x",
  ],
  ...[
    "stamp",
    "statement",
    "capsule",
    "event",
    "open",
    "sealed",
    "abandoned",
    "blake3",
    "sha256",
    "keccak256",
  ],
  ...["json", "md5", "ed25519", "ml-dsa-44", "application/vnd.peaklog.keys+json"],
];
const OPTIONAL_FIELDS = [
  "salts",
  "evidence",
  "previous",
  "consistency",
  "reason",
  "private",
  "input",
  "nonce",
  "via",
];

/** Literals that one parser takes and another refuses or rounds. */
const LITERALS = [
  ...[
    "9007199254740992",
    "9007199254740993",
    "-9007199254740993",
    "9007199254740993.0",
    "9007199254740993e0",
  ],
  ...["18446744073709551615", "18446744073709551616", "18446744073709552000", "100000000000000000000"],
  ...[
    `1${"0".repeat(30)}`,
    `1${"0".repeat(29)}1`,
    `1${"0".repeat(309)}`,
    "1e308",
    "1.8e308",
    "1e-400",
    "-0",
    "-0.0",
  ],
  ...[
    "0e99999999999999999999",
    "1e99999999999999999999",
    "01",
    "1.",
    "+1",
    "0x10",
    "NaN",
    "-Infinity",
    "nul",
    "[1,]",
  ],
  ...[
    '"\\ud800"',
    '"\\udc00\\ud800"',
    '"\\ud800\\u0041"',
    '"\\ud83d\\ude00"',
    '"\\u0000"',
    '"\t"',
    '"\\a"',
    "'a'",
  ],
  ...[
    '{"a":1,"a":1}',
    '{"a":1,"\\u0061":2}',
    '{"é":1,"e\u0301":2}',
    '{"\\ud800":1}',
    "\u00a01",
    "\f1",
    "1/**/",
  ],
  ...[99, 100, 101, 102, 103, 104].map((depth) => "[".repeat(depth) + "]".repeat(depth)),
];

function changedString(random: Random, text: string): string {
  if (NAMES.includes(text)) return random.pick(NAMES);
  const at = 2 + random.int(Math.max(1, text.length - 4));
  const isToken = /^[\w+/=]{20,}$/.test(text);
  if (!isToken) return text + awkwardString(random);
  if (!random.oneIn(4)) return text.slice(0, at) + (text[at] === "1" ? "2" : "1") + text.slice(at + 1);
  const paddingBits = text.replace(/.(?==+$)/, (last) => String.fromCharCode(last.charCodeAt(0) + 1));
  const cuts = [text.slice(2), text.slice(0, -1), text.slice(0, -2), text.slice(4), text.replace(/=+$/, "")];
  return random.pick([...cuts, paddingBits, text.toUpperCase(), `${text}00`, `${text}\n`, "0x", ""]);
}

function changedArray(random: Random, items: Json[]): Json[] {
  const at = random.int(items.length + 1);
  const extra = items[at] ?? random.hex();
  return random.pick([
    [],
    items.toSpliced(at, 1),
    items.toSpliced(at, 0, extra),
    items.toReversed(),
    items.slice(0, -1),
  ]);
}

function changedObject(random: Random, object: JsonObject): JsonObject {
  const entries = Object.entries(object);
  if (random.oneIn(2)) return Object.fromEntries(entries.toSpliced(random.int(entries.length + 1), 1));
  const name = random.oneIn(2) ? random.pick(OPTIONAL_FIELDS) : awkwardString(random);
  return { ...object, [name]: random.pick([null, {}, awkwardValue(random)]) };
}

function changed(random: Random, value: Json): Json {
  if (random.oneIn(12)) return random.oneIn(3) ? null : awkwardValue(random);
  if (typeof value === "string") return changedString(random, value);
  if (typeof value === "number") {
    const far = [value + 2 ** 32, 2 ** 53 - 1, 2 ** 53, -1, value + 0.5, String(value)];
    return random.pick([value + 1, value - 1, value + 1, value - 1, 0, random.pick(far), random.pick(far)]);
  }
  if (Array.isArray(value)) return changedArray(random, value);
  return isObject(value) ? changedObject(random, value) : !value;
}

/** A copy of `value` with one part changed. */
export function damageValue(random: Random, value: Json): Json {
  const parts = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (parts.length === 0 || random.oneIn(6)) return changed(random, value);
  const [key, part] = random.pick(parts);
  const damaged = damageValue(random, part);
  return Array.isArray(value)
    ? value.with(Number(key), damaged)
    : { ...(value as JsonObject), [key]: damaged };
}

export function damageText(random: Random, text: string): string {
  const objects = [...text.matchAll(/(?<=^|[:,[\n])\{(?=\s*")/g)];
  const at = objects.length > 0 ? random.pick(objects).index + 1 : 0;
  const withMember = `${text.slice(0, at)}"later":${random.pick(LITERALS)},${text.slice(at)}`;
  const others = [
    text + random.pick(["{}", "x", "null", ",", "\0", "\ufeff", text]),
    `[${text}]`,
    `\ufeff${text}`,
  ];
  return random.oneIn(5) ? random.pick(others) : withMember;
}

export function damageBytes(random: Random, bytes: Uint8Array): Buffer {
  const at = random.int(bytes.length + 1);
  const [before, rest] = [bytes.subarray(0, at), bytes.subarray(at)];
  const flipped = Buffer.from(rest.subarray(0, 1).map((byte) => byte ^ (1 << random.int(8))));
  const stray = Buffer.from(random.pick(["20", "00", "ff", "c0af", "eda080", "f4908080"]), "hex");
  return Buffer.concat(
    random.pick([[before], [before, flipped, rest.subarray(1)], [before, stray, rest], [bytes, stray]]),
  );
}

/** A keeper who cheats once, and then signs and logs the result as if nothing had happened. */
export function oneCheat(random: Random): Cheats {
  const once = <Value>(change: (value: Value) => Value): ((value: Value, type?: string) => Value) => {
    const target = random.pick(["genesis", "keys", "keys", "capsule", "capsule", "checkpoint"]);
    // The first capsule of a run is the open one, which no file shows.
    let skip = target === "capsule" ? 1 : 0;
    return (value, type = target) => (type === target && skip-- === 0 ? change(value) : value);
  };
  const inObject = (value: JsonObject): JsonObject => {
    const damaged = damageValue(random, value);
    return isObject(damaged) ? damaged : {};
  };
  return random.pick<Cheats>([
    ...random.times(4, () => ({ payload: once(inObject) })),
    ...random.times(2, () => ({ event: once(inObject) })),
    { bytes: once((bytes) => damageBytes(random, bytes)) },
    { bytes: once((bytes) => Buffer.from(damageText(random, Buffer.from(bytes).toString()))) },
    { signers: once((signers) => signers.toSpliced(random.int(signers.length), 1)) },
    { envelope: once((envelope) => inObject(envelope) as typeof envelope) },
  ]);
}
