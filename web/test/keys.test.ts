/** Each rule for statements and keys, broken alone by a keeper who signs and logs the result. */
import assert from "node:assert/strict";
import { test } from "node:test";
import type { JsonObject } from "../src/json.js";
import { type Cheats, TestLog } from "./support/log.js";
import { outcome } from "./support/outcome.js";

const SOUND = "pending not_anchored";
const UNKNOWN_KEY = "unchecked unknown_key";
const INVALID = "invalid signature_invalid";
const OTHER = `0x${"ab".repeat(32)}`;
const STEPS = [{ kind: "run_open" }, { kind: "tool_call" }];

function afterRotation(cheats: Cheats): Promise<string> {
  const log = new TestLog("keys", { schemes: ["ed25519", "ed25519"], cheats });
  log.changeKeys({ signing: [log.signer(), log.signer()] });
  return outcome(log.receipt(log.run(STEPS).capsule));
}

const only =
  <Value>(target: string, change: (value: Value) => Value) =>
  (value: Value, type: string): Value =>
    type === target ? change(value) : value;
const setting = (target: string, fields: JsonObject): Cheats => ({
  payload: only(target, (payload: JsonObject) => ({ ...payload, ...fields })),
});

test("every statement must be canonical, sorted and signed by all", async () => {
  assert.equal(await afterRotation({}), SOUND);
  for (const type of ["genesis", "keys", "capsule", "checkpoint"]) {
    const cheats: Cheats[] = [
      { bytes: only(type, (bytes) => Buffer.concat([bytes, Buffer.from(" ")])) },
      { signers: only(type, (signers) => signers.slice(1)) },
      { signers: only(type, (signers) => signers.slice(0, -1)) },
      { envelope: only(type, (it) => ({ ...it, signatures: it.signatures.toReversed() })) },
      { envelope: only(type, (it) => ({ ...it, signatures: it.signatures.flatMap((one) => [one, one]) })) },
      { envelope: only(type, (it) => ({ ...it, payloadType: "application/json" })) },
    ];
    if (type !== "genesis") cheats.push(setting(type, { origin: OTHER }));
    for (const [at, cheat] of cheats.entries())
      assert.equal(await afterRotation(cheat), INVALID, `${type} ${at}`);

    const stranger = new TestLog("stranger").signer();
    assert.equal(await afterRotation({ signers: only(type, (signers) => [...signers, stranger]) }), SOUND);
    assert.equal(await afterRotation(setting(type, { later: [1] })), SOUND);
    assert.equal(await afterRotation(setting(type, { v: 2, time: 5 })), "unchecked unsupported_version");
    assert.equal(await afterRotation({ envelope: only(type, (it) => ({ ...it, note: 1 })) }), "malformed");
  }
});

test("a key change must follow on, and name a key", async () => {
  for (const fields of [{ previous: OTHER }, { index: 0 }, { signing: [] }] as JsonObject[]) {
    assert.equal(await afterRotation(setting("keys", fields)), INVALID);
  }
  assert.equal(await afterRotation(setting("checkpoint", { size: 0 })), INVALID);
  const unknown = { recovery: [{ alg: "rsa", public: "0x00" }] };
  assert.equal(await afterRotation(setting("genesis", unknown)), "unchecked unknown_algorithm");
});

test("only a recovery key changes the recovery keys", async () => {
  for (const [by, expected] of [
    ["recovery", SOUND],
    ["signing", INVALID],
  ] as const) {
    const log = new TestLog("recovery");
    const entry = log.changeKeys({ recovery: [log.signer()], by: log[by] });
    assert.equal(await outcome(log.receipt(entry)), expected);
  }
});

test("a capsule is judged by the keys in force at its index", async () => {
  const log = new TestLog("in force");
  const [retired, before] = [log.signing, log.run(STEPS)];
  log.changeKeys();
  const current = log.signing;
  log.signing = retired;
  const after = log.run(STEPS);
  log.signing = current;
  assert.equal(await outcome(log.receipt(before.capsule)), SOUND);
  assert.equal(await outcome(log.receipt(after.capsule)), INVALID);
});

test("a statement receipt is for one of its own keys, at that index", async () => {
  const log = new TestLog("statement");
  const change = log.changeKeys();
  assert.equal(await outcome(log.receipt(log.genesis)), SOUND);
  assert.equal(await outcome(log.receipt({ ...change, index: 0 })), INVALID);
  assert.equal(await outcome(log.receipt(new TestLog("other").genesis)), INVALID);
});

test("stripping either of a classical and a post-quantum signature fails", async () => {
  for (const scheme of ["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"] as const) {
    for (const [kept, expected] of [
      [[0, 1], SOUND],
      [[0], INVALID],
      [[1], INVALID],
    ] as [number[], string][]) {
      const cheats: Cheats = {
        signers: only("checkpoint", (all) => all.filter((_, at) => kept.includes(at))),
      };
      const log = new TestLog(scheme, { schemes: ["ed25519", scheme], cheats });
      assert.equal(await outcome(log.receipt(log.genesis)), expected);
    }
  }
});

test("pins", async () => {
  const log = new TestLog("pins");
  const first = log.signing;
  const receipt = log.receipt(log.changeKeys());
  for (const { id, key } of [...first, ...log.signing]) {
    assert.equal(await outcome(receipt, { key: id, noTime: true }), "intact");
    assert.equal(await outcome(receipt, { key: key.public, noTime: true }), "intact");
  }
  assert.equal(await outcome(receipt, { origin: ` ${log.origin.toUpperCase()}\n`, noTime: true }), "intact");
  assert.equal(await outcome(receipt, { origin: OTHER }), INVALID);
  assert.equal(await outcome(receipt, { origin: log.origin, key: OTHER }), UNKNOWN_KEY);
  assert.equal(await outcome(receipt, { key: log.recovery[0]?.id }), UNKNOWN_KEY);
});

test("a receipt from before a rotation is unchecked under the present key, unless it is wrong", async () => {
  const log = new TestLog("rotated");
  const earlier = log.receipt(log.stamp(Buffer.from("text")));
  log.changeKeys();
  const pins = { key: log.signing[0]?.id, noTime: true };
  assert.equal(await outcome(earlier, pins), UNKNOWN_KEY);
  assert.equal(await outcome({ ...earlier, index: 0 }, pins), "invalid inclusion_invalid");
  assert.equal(await outcome(earlier, { ...pins, origin: OTHER }), INVALID);
});

test("a key change that lies just beyond a checkpoint does not govern it", async () => {
  const log = new TestLog("boundary");
  const earlier = log.receipt(log.stamp(Buffer.from("text")));
  log.changeKeys();
  assert.equal(await outcome({ ...earlier, keys: log.keys }), SOUND);
});

test("a change that was found sound is still judged in each history that has it", async () => {
  const log = new TestLog("remembered");
  log.changeKeys({ signing: [log.signer()] });
  log.changeKeys({ signing: [log.signer()] });
  const receipt = log.receipt(log.run(STEPS).capsule);
  const { keys } = receipt;
  for (let round = 0; round < 2; round++) {
    assert.equal(await outcome(receipt), SOUND);
    assert.equal(await outcome({ ...receipt, keys: keys.filter((_, at) => at !== 1) }), INVALID);
    const unsigned = keys.map((envelope, at) => (at === 2 ? { ...envelope, signatures: [] } : envelope));
    assert.equal(await outcome({ ...receipt, keys: unsigned }), INVALID);
  }
});
