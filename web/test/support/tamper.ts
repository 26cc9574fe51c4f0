/** Tampers with a run file as someone would who knows how its events are hashed. */
import assert from "node:assert/strict";
import { hash } from "../../src/bytes.js";
import { jcs, type JsonObject } from "../../src/json.js";
import type { RunLine } from "./log.js";
import type { Random } from "./random.js";

export function rehash(line: RunLine): void {
  line.leaf = hash("blake3", "0x00", jcs(line.event));
}

/** One to three changes: an edit, hashed again or not, a rewritten stretch of the chain, a deletion or a forgery. */
export function tampered(
  random: Random,
  original: JsonObject[],
): { documents: JsonObject[]; lines: RunLine[] } {
  const lines = structuredClone(original.slice(1)) as RunLine[];
  for (let changes = 1 + random.int(3); changes > 0; changes--) {
    let at = random.int(lines.length);
    const way = random.pick(["edit", "rehash", "rehash", "prev", "delete", "forge"]);
    if (way === "delete") {
      lines.splice(at, 1);
      continue;
    }
    const line = structuredClone(lines[at] ?? assert.fail());
    if (way === "forge") at += random.int(2);
    lines.splice(at, way === "forge" ? 0 : 1, line);
    line.event[way === "prev" ? "prev" : "source"] = random.hex();
    if (way === "edit") continue;
    rehash(line);
    let before = line;
    for (const next of lines.slice(at + 1, random.oneIn(3) ? at + 1 + random.int(4) : 0)) {
      next.event.prev = before.leaf;
      rehash(next);
      before = next;
    }
  }
  return { documents: [...original.slice(0, 1), ...lines], lines };
}
