import assert from "node:assert/strict";
import { test } from "node:test";
import { ed25519, ED25519_TORSION_SUBGROUP } from "@noble/curves/ed25519.js";
import { ml_dsa44 } from "@noble/post-quantum/ml-dsa.js";
import { fromHex } from "../src/bytes.js";
import { isValidSignature, type Scheme, SCHEMES } from "../src/signature.js";
import { needsVectors, readJson, vectorPath } from "./support/environment.js";
import { craftedSigner } from "./support/signer.js";

const { Point } = ed25519;
const ORDER = Point.Fn.ORDER;
const message = Buffer.from("message");
const bytes = (hex: string): Buffer => Buffer.from(hex, "hex");

const craft = (...parts: Parameters<typeof craftedSigner>): [Uint8Array, Uint8Array, Uint8Array] => {
  const signer = craftedSigner(...parts);
  return [signer.sign(message), message, fromHex(signer.key.public)];
};

test("Ed25519 is cofactorless and strict", () => {
  const isValid = (...crafted: Parameters<typeof craft>): boolean =>
    isValidSignature("ed25519", ...craft(...crafted));
  assert.ok(isValid(5n, 7n));
  assert.ok(!isValid(0n, 7n), "a small-order key");
  assert.ok(!isValid(5n, 0n), "a small-order R");
  assert.ok(!isValid(5n, 7n, { excess: ORDER }), "s above the order");
  for (const torsion of ED25519_TORSION_SUBGROUP.map((hex) => Point.fromHex(hex)).filter(
    (point) => !point.is0(),
  )) {
    assert.ok(ed25519.verify(...craft(5n, 7n, { inR: torsion })), "the cofactored equation holds");
    assert.ok(!isValid(5n, 7n, { inR: torsion }));
  }
  const [signature, , key] = craft(5n, 7n);
  assert.ok(
    !isValidSignature("ed25519", Buffer.concat([signature, bytes("00")]), message, key),
    "a longer s",
  );
  assert.ok(!isValidSignature("ed25519", signature, message, Buffer.alloc(32, 0xff)), "y above the prime");
});

test("a key that is used often enough to get a table gives the same answers", () => {
  // With torsion in the key, the plain equation holds for some messages only.
  const torsion = Point.fromHex(ED25519_TORSION_SUBGROUP[1] ?? "");
  const signed = Array.from({ length: 24 }, (_, at) => craft(5n, BigInt(at + 1), { inKey: torsion }));
  const afterAnotherKey = signed.map((it) => {
    assert.ok(isValidSignature("ed25519", ...craft(6n, 7n)));
    return isValidSignature("ed25519", ...it);
  });
  assert.ok(afterAnotherKey.includes(true) && afterAnotherKey.includes(false));
  for (let round = 0; round < 2; round++) {
    assert.deepEqual(
      signed.map((it) => isValidSignature("ed25519", ...it)),
      afterAnotherKey,
    );
  }
});

test("ML-DSA takes the empty context only", () => {
  const { publicKey, secretKey } = ml_dsa44.keygen(new Uint8Array(32));
  const signed = (context: string): Uint8Array =>
    ml_dsa44.sign(message, secretKey, { context: bytes(context) });
  assert.ok(isValidSignature("ml-dsa-44", signed(""), message, publicKey));
  assert.ok(!isValidSignature("ml-dsa-44", signed("00"), message, publicKey));
});

test("the RFC 8032 vectors", needsVectors, () => {
  const cases = readJson(vectorPath("rfc8032/ed25519.json")) as Record<
    "public_key" | "message" | "signature",
    string
  >[];
  assert.equal(cases.length, 5);
  for (const { public_key, message, signature } of cases) {
    assert.ok(isValidSignature("ed25519", bytes(signature), bytes(message), bytes(public_key)));
    assert.ok(!isValidSignature("ed25519", bytes(signature), bytes(`${message}00`), bytes(public_key)));
  }
});

test("the NIST ML-DSA vectors", needsVectors, () => {
  const { testGroups } = readJson(vectorPath("nist-acvp-ml-dsa/sigVer.json")) as {
    testGroups: {
      parameterSet: string;
      tests: (Record<"pk" | "message" | "context" | "signature", string> & { testPassed: boolean })[];
    }[];
  };
  assert.equal(testGroups.length, 3);
  for (const { parameterSet, tests } of testGroups) {
    // Every valid case has a context, which the format never does, so this calls the scheme directly.
    const scheme = SCHEMES[parameterSet.toLowerCase() as Exclude<Scheme, "ed25519">];
    for (const { pk, message, context, signature, testPassed } of tests) {
      assert.equal(bytes(pk).length, scheme.keyLength);
      assert.equal(bytes(signature).length, scheme.signatureLength);
      assert.equal(
        scheme.verify(bytes(signature), bytes(message), bytes(pk), { context: bytes(context) }),
        testPassed,
      );
    }
  }
});
