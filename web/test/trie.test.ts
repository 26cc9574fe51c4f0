import assert from "node:assert/strict";
import { test } from "node:test";
import { encode, type Input } from "@ethereumjs/rlp";
import { bigEndian, hash, type Hex, toHex } from "../src/bytes.js";
import { provenStorage } from "../src/chain/evidence.js";
import { provenValue } from "../src/chain/trie.js";
import { type Block, headerRlp, type Proof } from "./support/anvil.js";
import { needsVectors, readJson, vectorPath } from "./support/environment.js";

const KEY = bigEndian(1, 32);
const NIBBLES = hash("keccak256", KEY).slice(2);
const rlp = (node: Input): Hex => toHex(encode(node));
const link = (node: Input): Hex => hash("keccak256", rlp(node));
const branch = (depth: number, child: Input): Input =>
  Array.from({ length: 17 }, (_, at) => (at.toString(16) === NIBBLES[depth] ? child : "0x"));

function valueIn(...proof: Hex[]): Hex | null {
  const value = provenValue(hash("keccak256", proof[0] ?? "0x"), KEY, proof);
  return value && toHex(value);
}

test("leaves, branches, extensions and embedded nodes lead to the value", () => {
  assert.equal(valueIn(rlp([`0x20${NIBBLES}`, "0x2a"])), "0x2a");
  const leaf = [`0x3${NIBBLES.slice(3)}`, "0x2a"];
  const fork = branch(2, link(leaf));
  assert.equal(valueIn(rlp([`0x00${NIBBLES.slice(0, 2)}`, link(fork)]), rlp(fork), rlp(leaf)), "0x2a");
  assert.equal(
    valueIn(rlp([`0x1${NIBBLES.slice(0, 61)}`, branch(61, [`0x20${NIBBLES.slice(62)}`, "0x2a"])])),
    "0x2a",
  );
});

test("a malformed node proves nothing, even under its own hash", () => {
  const leaf = [`0x20${NIBBLES}`, "0x2a"];
  const proofs: Hex[][] = [
    [],
    ["0x80"],
    [`${rlp(leaf)}00`],
    [`0xf8${(rlp(leaf).length / 2 - 2).toString(16)}${rlp(leaf).slice(4)}`],
    [rlp(leaf), rlp(leaf)],
    [rlp([...leaf, "0x"])],
    [rlp([`0x21${NIBBLES}`, "0x2a"])],
    [rlp([`0x40${NIBBLES}`, "0x2a"])],
    [rlp([`0x00${NIBBLES}`, "0x2a"])],
    [rlp([`0x20${NIBBLES.slice(0, 62)}`, "0x2a"])],
    [rlp([`0x20${NIBBLES}00`, "0x2a"])],
    [rlp([`0x20${NIBBLES}`, ["0x2a"]])],
    [rlp(["0x00", link(leaf)]), rlp(leaf)],
    [rlp(branch(0, "0x")), rlp([`0x3${NIBBLES.slice(1)}`, "0x2a"])],
    [rlp(branch(0, link(leaf))), rlp([`0x3${NIBBLES.slice(1)}`, "0x2a"])],
  ];
  for (const proof of proofs) assert.equal(valueIn(...proof), null, proof.join());
});

test("a storage proof from Ethereum mainnet passes, and no damaged copy does", needsVectors, () => {
  const block = readJson(vectorPath("eth-mainnet-helios/block.json")) as Block;
  const { address, codeHash, accountProof, storageProof } = readJson(
    vectorPath("eth-mainnet-helios/proof.json"),
  ) as Proof;
  const [{ key, value, proof }] = storageProof;
  const evidence = { header: headerRlp(block), accountProof, storageProof: proof };
  assert.deepEqual(provenStorage(evidence, address, key), { value: BigInt(value), codeHash });
  assert.equal(provenStorage(evidence, address, bigEndian(2, 32)), null);
  assert.equal(provenStorage(evidence, bigEndian(1, 20), key), null);

  for (const part of ["accountProof", "storageProof"] as const) {
    const nodes = evidence[part];
    for (const [at, node] of nodes.entries()) {
      const flipped = (node.slice(0, -1) + (node.endsWith("0") ? "1" : "0")) as Hex;
      for (const damaged of [
        nodes.with(at, flipped),
        nodes.toSpliced(at, 1),
        nodes.slice(0, at),
        [...nodes, node],
      ]) {
        assert.equal(provenStorage({ ...evidence, [part]: damaged }, address, key), null);
      }
    }
  }
});
