import assert from "node:assert/strict";
import { test } from "node:test";
import { bigEndian, type Hex, toHex } from "../src/bytes.js";
import { pathSides, rootFromPath } from "../src/tree.js";
import { needsVectors, readJson, vectorPath } from "./support/environment.js";
import { plainPath, plainRoot } from "./support/plain-tree.js";

test("in every small tree the honest path passes and no damaged one does", () => {
  for (let size = 1; size <= 18; size++) {
    const leaves = Array.from({ length: size }, (_, index) => bigEndian(index + 1, 32));
    const root = plainRoot(leaves);
    for (const [index, leaf] of leaves.entries()) {
      const path = plainPath(index, leaves);
      assert.equal(rootFromPath("keccak256", leaf, { index, size, path }), root);
      const damaged = [
        { path: [...path, root] },
        { index: index + 2 ** 32 },
        { size: 0 },
        ...path.map((_, at) => ({ path: path.toSpliced(at, 1) })),
        ...path.map((_, at) => ({ path: path.with(at, root) })),
        ...[...leaves.keys(), size].filter((other) => other !== index).map((other) => ({ index: other })),
      ];
      for (const damage of damaged) {
        const found = rootFromPath("keccak256", leaf, { index, size, path, ...damage });
        assert.notEqual(found, root, JSON.stringify({ size, index, damage }));
      }
    }
  }
});

test("positions above 32 bits keep their high bits", () => {
  const size = Number.MAX_SAFE_INTEGER;
  assert.deepEqual(pathSides(0, size), Array(53).fill("right"));
  assert.deepEqual(pathSides(size - 1, size), Array(52).fill("left"));
  assert.deepEqual(pathSides(2 ** 40, 2 ** 40 + 1), ["left"]);
});

test("the transparency-dev inclusion vectors", needsVectors, () => {
  const cases = readJson(vectorPath("rfc6962-transparency-dev/inclusion.json")) as ({
    proof: string[] | null;
    wantErr: boolean;
  } & Record<"leafIdx" | "treeSize", number> &
    Record<"file" | "root" | "leafHash", string>)[];
  const hex = (base64: string): Hex => toHex(Buffer.from(base64, "base64"));
  // Hashes of another length never reach the tree: the receipt's shape refuses them.
  const applicable = cases.filter(({ root, leafHash }) => hex(root).length + hex(leafHash).length === 132);
  assert.ok(applicable.length > 70);
  for (const { file, leafIdx: index, treeSize: size, root, leafHash, proof, wantErr } of applicable) {
    const found = rootFromPath("sha256", hex(leafHash), { index, size, path: (proof ?? []).map(hex) });
    assert.equal(found !== hex(root), wantErr, file);
  }
});
