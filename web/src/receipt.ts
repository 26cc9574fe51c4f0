/** The shape of a receipt, and the log entry that its subject stands for. */
import { bigEndian, hash, type Hex } from "./bytes.js";
import { readEvent, readSalts, type RunEvent, type Salts } from "./event.js";
import { IsLogFile, quote } from "./fault.js";
import type { Field } from "./shape.js";
import {
  type Capsule,
  type Checkpoint,
  type Envelope,
  type Genesis,
  type KeyStatement,
  readCapsule,
  readCheckpoint,
  readEnvelope,
  readGenesis,
  readKeyChange,
} from "./statement.js";

export const STAMP_KINDS = ["blake3", "sha256", "keccak256", "json"] as const;
export type StampKind = (typeof STAMP_KINDS)[number];

const KIND_BYTES = {
  blake3: "0x01",
  sha256: "0x02",
  keccak256: "0x03",
  json: "0x04",
  statement: "0x10",
  capsule: "0x11",
  head: "0x12",
} as const;

export interface EventSubject {
  type: "event";
  capsule: Capsule;
  event: RunEvent;
  path: Hex[];
  salts: Salts;
}

export type Subject =
  | { type: "stamp"; kind: StampKind; digest: Hex; salt: Hex; nonce: Hex | undefined }
  | { type: "statement"; envelope: Envelope }
  | { type: "capsule"; capsule: Capsule }
  | EventSubject;

export interface Evidence {
  header: Hex;
  accountProof: Hex[];
  storageProof: Hex[];
}

export interface Anchor {
  chainId: number;
  registry: Hex;
  creator: Hex;
  generation: number;
  size: number;
  root: Hex;
  time: number;
  path: Hex[];
  evidence: Evidence | undefined;
}

/** The log's head in a hub, and the hub's anchor over it. */
export interface Via {
  /** The hub's origin. */
  hub: Hex;
  generation: number;
  size: number;
  root: Hex;
  /** From the entry's leaf to `root`. */
  path: Hex[];
  /** The head's position in the hub. */
  index: number;
  /** Its path starts from the head's leaf. */
  anchor: Anchor;
}

export interface Receipt {
  genesis: Genesis;
  keyChanges: KeyStatement[];
  subject: Subject;
  index: number;
  checkpoint: Checkpoint;
  checkpointPath: Hex[];
  anchors: Anchor[];
  via: Via[];
}

/** Which of the two kinds of file `document` begins. */
export function readFormat(document: Field): "receipt" | "run" {
  const field = document.get("format");
  const format = field.string();
  const [, kind, version] = /^peaklog-(receipt|run|log)\/(\d+)$/.exec(format) ?? [];
  if (kind === "log")
    throw new IsLogFile("malformed", "this is a log file: check it with `audit`, or with `peaklog audit`");
  if (kind === undefined) throw field.fault(`is ${quote(format)}, which is no Peaklog receipt or run file`);
  if (version !== "1") {
    throw field.fault(`is ${quote(format)}, which needs a newer verifier`, "unsupported_version");
  }
  return kind as "receipt" | "run";
}

function readSubject(field: Field): Subject {
  const type = field.get("type").oneOf(["stamp", "statement", "capsule", "event"], "unsupported_version");
  switch (type) {
    case "stamp":
      return {
        type,
        kind: field.get("kind").oneOf(STAMP_KINDS, "unsupported_version"),
        digest: field.get("digest").hash(),
        salt: field.get("salt").hash(),
        nonce: field.optional("nonce")?.hash(),
      };
    case "statement":
      return { type, envelope: readEnvelope(field.get("envelope")) };
    case "capsule":
      return { type, capsule: readCapsule(field.get("envelope")) };
    case "event":
      return {
        type,
        capsule: readCapsule(field.get("envelope")),
        event: readEvent(field.get("event")),
        path: field.get("path").hashes(),
        salts: readSalts(field.optional("salts")),
      };
  }
}

function readEvidence(field: Field): Evidence {
  const nodes = (name: string): Hex[] =>
    field
      .get(name)
      .list()
      .map((node) => node.hex());
  return {
    header: field.get("header").hex(),
    accountProof: nodes("account_proof"),
    storageProof: nodes("storage_proof"),
  };
}

/** An anchor in a log file has no `path`, so the caller gives it. */
export function readAnchor(field: Field, path: Hex[]): Anchor {
  const evidence = field.optional("evidence");
  return {
    chainId: field.get("chain_id").count(),
    registry: field.get("registry").hex(20),
    creator: field.get("creator").hex(20),
    generation: field.get("generation").count(),
    size: field.get("size").count(),
    root: field.get("root").hash(),
    time: field.get("time").count(),
    path,
    evidence: evidence && readEvidence(evidence),
  };
}

const readAnchorWithPath = (field: Field): Anchor => readAnchor(field, field.get("path").hashes());

/** A via as a log file has it: it starts from the head, and not from an entry. */
export type ViaLine = Omit<Via, "path">;

export function readViaLine(field: Field): ViaLine {
  return {
    hub: field.get("hub").hash(),
    generation: field.get("generation").count(),
    size: field.get("size").count(),
    root: field.get("root").hash(),
    index: field.get("index").count(),
    anchor: readAnchorWithPath(field.get("anchor")),
  };
}

const readVia = (field: Field): Via => ({ ...readViaLine(field), path: field.get("path").hashes() });

export function readReceipt(field: Field): Receipt {
  if (field.get("format").string().startsWith("peaklog-run/")) throw field.fault("must be a receipt");
  readFormat(field);
  const [genesis, ...keyChanges] = field.get("keys").list();
  if (!genesis) throw field.get("keys").fault("must begin with the log's genesis statement");
  return {
    genesis: readGenesis(genesis),
    keyChanges: keyChanges.map(readKeyChange),
    subject: readSubject(field.get("subject")),
    index: field.get("index").count(),
    checkpoint: readCheckpoint(field.get("checkpoint").get("envelope")),
    checkpointPath: field.get("checkpoint").get("path").hashes(),
    anchors: field.get("anchors").list().map(readAnchorWithPath),
    via: field.optional("via")?.list().map(readVia) ?? [],
  };
}

export const leaf = (kind: keyof typeof KIND_BYTES, commitment: Hex): Hex =>
  hash("blake3", "0x00", KIND_BYTES[kind], commitment);

/** The leaf of the hub's entry that holds this head of the log with this origin. */
export function headLeaf(
  origin: Hex,
  { generation, size, root }: Pick<Via, "generation" | "size" | "root">,
): Hex {
  return leaf("head", hash("keccak256", origin, bigEndian(generation, 8), bigEndian(size, 8), root));
}

/** The leaf of the log entry that holds `subject`. */
export function entryLeaf(subject: Subject): Hex {
  if (subject.type === "stamp") return leaf(subject.kind, hash("keccak256", subject.salt, subject.digest));
  if (subject.type === "statement") return leaf("statement", subject.envelope.hash);
  const { count, root, envelope } = subject.capsule;
  return leaf("capsule", hash("keccak256", bigEndian(count, 8), root, envelope.hash));
}
