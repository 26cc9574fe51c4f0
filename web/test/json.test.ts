import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { test } from "node:test";
import type { Bytes } from "../src/bytes.js";
import { documentsOf } from "../src/documents.js";
import { DOCUMENT_DEPTH, jcs, parseJson } from "../src/json.js";
import { needsVectors, readJson, vectorPath } from "./support/environment.js";

const canonical = (text: string): string => Buffer.from(jcs(parseJson(text, DOCUMENT_DEPTH))).toString();

async function documents(source: Bytes | string): Promise<string[]> {
  const found = [];
  for await (const { value, line } of documentsOf(source)) found.push(`${line}:${JSON.stringify(value)}`);
  return found;
}

test("what would give two documents one hash is refused, with its place", () => {
  const refused: [string, RegExp][] = [
    ['{"a":1,\n "\\u0061":2}', /line 2, column 2: the key "a" appears twice/],
    ['{"__proto__":1,"__proto__":1}', /appears twice/],
    ['["\\ud800"]', /column 2: .*lone surrogate/],
    ['{"\\ude00\\ud83d":1}', /lone surrogate/],
    ["1e309", /send it as a string/],
    ["9007199254740993", /send it as a string/],
    ["-1152921504606846976", /send it as a string/],
    ["1000000000000000000001", /send it as a string/],
    ["[".repeat(101) + "]".repeat(101), /deeper than 100/],
    ["[".repeat(1e6), /deeper than 100/],
  ];
  for (const [text, message] of refused) assert.throws(() => canonical(text), message);
});

test("what is not JSON is refused", () => {
  const texts = ["", "01", "1.", ".5", "+1", "1e", "-", "NaN", "tru", "[1,]", '{"a":1,}', "{a:1}", '{"a" 1}'];
  for (const text of [...texts, '"\t"', '"\\x41"', '"\\u12"', '"a', "1 2", "\u00a01", "[1}", "/**/1"]) {
    assert.throws(() => canonical(text), /Error: line 1, column \d+/, text);
  }
});

test("what canonical JSON can keep is kept", () => {
  const kept = {
    "-0": "0",
    "9007199254740992": "9007199254740992",
    "1152921504606847000": "1152921504606847000",
    "100000000000000000000": "100000000000000000000",
    "-1230000000000000000000000": "-1.23e+24",
    "9007199254740993.0": "9007199254740992",
    "1E30": "1e+30",
    "1e-999": "0",
    '{"toJSON":1,"__proto__":{"a":1},"10":0,"9":0}': '{"10":0,"9":0,"__proto__":{"a":1},"toJSON":1}',
    '"\\ud83d\\ude00\\/\\u007f"': '"😀/\u007f"',
    ["[".repeat(100) + "]".repeat(100)]: "[".repeat(100) + "]".repeat(100),
  };
  for (const [text, expected] of Object.entries(kept)) assert.equal(canonical(text), expected);
});

test("a file reads the same in each encoding, wherever its chunks end", async () => {
  const text = '\uFEFF\r\n{"a":\r\n"}😀\\"\\\\"}\r\n\r\n{"b":[{}]}{}';
  const utf16 = Buffer.from(text, "utf16le");
  for (const bytes of [Buffer.from(text), Buffer.from(text.slice(1)), utf16, Buffer.from(utf16).swap16()]) {
    for (const source of [bytes, Readable.from([...bytes].map((byte) => Uint8Array.of(byte)))]) {
      assert.deepEqual(await documents(source), ['2:{"a":"}😀\\"\\\\"}', '5:{"b":[{}]}', "5:{}"]);
    }
  }
});

test("an unreadable file names the cause", async () => {
  await assert.rejects(documents(Buffer.from('{"a":"\xe9"}', "latin1")), /not valid UTF-8/);
  await assert.rejects(documents(Buffer.from("\uFEFF{}\ud800", "utf16le")), /not valid UTF-16LE/);
  await assert.rejects(documents('{}\n{"a":"cut\n{}\n'), /line 2, column 10: expected a closing quote/);
  await assert.rejects(documents('{}\n{"a":1'), /line 2.*cut short/);
  await assert.rejects(documents("%PDF-1.7"), /expected a JSON object, but found "%"/);
  await assert.rejects(documents('{"a":"\ud800"}'), /lone surrogate/);
});

test("a document may be 4 MiB of UTF-8, and reading stops just past that", async () => {
  const filling = "aé€😀".repeat(419_429);
  const ofSize = (size: number): string =>
    `{"":"${filling}${"a".repeat(size - 7 - Buffer.byteLength(filling))}"}`;
  assert.equal((await documents(ofSize(4 << 20))).length, 1);
  await assert.rejects(documents(ofSize((4 << 20) + 1)), /limit of 4 MiB/);

  function* endless(): Generator<Buffer> {
    for (;;) yield Buffer.alloc(1 << 16, "{");
  }
  await assert.rejects(documents(Readable.from(endless())), /limit of 4 MiB/);
});

test("the RFC 8785 vectors", needsVectors, () => {
  for (const name of readdirSync(vectorPath("jcs-cyberphone/input"))) {
    const read = (side: string): string => readFileSync(vectorPath("jcs-cyberphone", side, name), "utf8");
    assert.equal(canonical(read("input")), read("output"));
  }
  const numbers = readJson(vectorPath("rfc8785/appendix-b-numbers.json")) as {
    ieee754: string;
    expected: string | null;
  }[];
  for (const { ieee754, expected } of numbers) {
    const literal = Buffer.from(ieee754, "hex").readDoubleBE().toExponential();
    if (expected === null) assert.throws(() => canonical(literal));
    else assert.deepEqual([canonical(literal), canonical(expected)], [expected, expected]);
  }
});
