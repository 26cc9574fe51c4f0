/** The shapes of a log file's lines, and the entry that each stands for. */
import type { Hex } from "../bytes.js";
import type { Document } from "../documents.js";
import { quote } from "../fault.js";
import {
  type Anchor,
  entryLeaf,
  headLeaf,
  leaf,
  readAnchor,
  readViaLine,
  STAMP_KINDS,
  type ViaLine,
} from "../receipt.js";
import { Field } from "../shape.js";
import { type Capsule, type Checkpoint, readCapsule, readCheckpoint, readEnvelope } from "../statement.js";
import type { Head } from "./consistency.js";

/** A member's head, as its hub logs it. */
export interface MemberHead extends Head {
  origin: Hex;
  generation: number;
}

export type Entry = { leaf: Hex } & (
  | { type: "stamp" }
  /** Whether it is the genesis or a change of keys depends on its place, so its payload is not read yet. */
  | { type: "statement"; envelope: Field }
  | { type: "capsule"; capsule: Capsule }
  | { type: "head"; head: MemberHead; consistency: Hex[] }
);

export type Line =
  | Entry
  | { type: "header"; version: number }
  | { type: "anchor"; anchor: Anchor }
  | { type: "via"; via: ViaLine }
  | { type: "checkpoint"; checkpoint: Checkpoint };

/** The version in the `format` of `document`, which must be one of `versions` of `peaklog-KIND`. */
export function readVersion(document: Field, kind: string, versions: readonly number[]): number {
  const field = document.get("format");
  const format = field.string();
  const version = versions.find((known) => format === `peaklog-${kind}/${known}`);
  if (version !== undefined) return version;
  if (new RegExp(`^peaklog-${kind}/\\d+$`).test(format)) {
    throw field.fault(`is ${quote(format)}, which needs a newer verifier`, "unsupported_version");
  }
  throw field.fault(`is ${quote(format)}, so this is no Peaklog ${kind} file`);
}

const readHead = (field: Field): Head => ({
  size: field.get("size").count(),
  root: field.get("root").hash(),
});

const KINDS = [...STAMP_KINDS, "statement", "capsule", "head"] as const;

function readEntry(field: Field): Entry {
  const kind = field.get("kind").oneOf(KINDS, "unsupported_version");
  switch (kind) {
    case "statement": {
      const envelope = field.get("envelope");
      return { type: kind, envelope, leaf: leaf(kind, readEnvelope(envelope).hash) };
    }
    case "capsule": {
      const capsule = readCapsule(field.get("envelope"));
      return { type: kind, capsule, leaf: entryLeaf({ type: kind, capsule }) };
    }
    case "head": {
      const origin = field.get("origin").hash();
      const head = { origin, generation: field.get("generation").count(), ...readHead(field) };
      return {
        type: kind,
        head,
        consistency: field.get("consistency").hashes(),
        leaf: headLeaf(origin, head),
      };
    }
    default:
      return { type: "stamp", leaf: leaf(kind, field.get("commitment").hash()) };
  }
}

export function readLine({ value, line }: Document): Line {
  const field = new Field(value, `line ${line}: $`);
  if (field.optional("kind")) return readEntry(field);
  if (field.optional("anchor")) return { type: "anchor", anchor: readAnchor(field.get("anchor"), []) };
  if (field.optional("via")) return { type: "via", via: readViaLine(field.get("via")) };
  if (field.optional("checkpoint")) {
    return { type: "checkpoint", checkpoint: readCheckpoint(field.get("checkpoint")) };
  }
  if (field.optional("format")) return { type: "header", version: readVersion(field, "log", [1, 2]) };
  throw field.fault('must have a "format", "kind", "anchor", "via" or "checkpoint"');
}
