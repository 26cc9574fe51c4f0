/** A log keeper for tests. It shares hashing and JCS with the verifier, and none of the format's rules. */
import { type Algorithm, bigEndian, hash, type Hex } from "../../src/bytes.js";
import { jcs, type Json, type JsonObject } from "../../src/json.js";
import type { StampKind } from "../../src/receipt.js";
import type { Scheme } from "../../src/signature.js";
import { plainConsistency, plainPath, plainRoot } from "./plain-tree.js";
import { Random } from "./random.js";
import { makeSigner, type SignedEnvelope, signEnvelope, type Signer } from "./signer.js";

/** Chances for a dishonest keeper to change something before it is signed, hashed and logged. */
export interface Cheats {
  payload?: (payload: JsonObject, type: string) => Json;
  bytes?: (payload: Uint8Array, type: string) => Uint8Array;
  signers?: (signers: Signer[], type: string) => Signer[];
  envelope?: (envelope: SignedEnvelope, type: string) => SignedEnvelope;
  event?: (event: JsonObject) => JsonObject;
}

export interface Entry {
  index: number;
  subject: JsonObject;
}

export interface PlacedAnchor extends JsonObject {
  chain_id: number;
  registry: Hex;
  creator: Hex;
  generation: number;
  size: number;
  root: Hex;
  time: number;
}

export interface ReceiptJson extends JsonObject {
  keys: SignedEnvelope[];
  subject: JsonObject;
  anchors: PlacedAnchor[];
}

/** A log's head, as one of a hub's entries. */
interface SentHead {
  hub: TestLog;
  index: number;
  generation: number;
  size: number;
  root: Hex;
}

export interface Step {
  kind: string;
  body?: JsonObject;
  /** Keyed `input`, `output` or the name of a private value. */
  content?: JsonObject;
}

export interface RunLine extends JsonObject {
  leaf: Hex;
  event: JsonObject;
}

export interface Run {
  /** The run's last capsule. */
  capsule: Entry;
  lines: RunLine[];
  event(seq: number): Entry;
}

export interface RunOptions {
  id?: string;
  state?: string;
  hash?: { leaf: Algorithm; node: Algorithm };
}

const KINDS = { blake3: 1, sha256: 2, keccak256: 3, json: 4, statement: 16, capsule: 17, head: 18 };
const claimedTime = (seconds: number): string =>
  new Date(Date.UTC(2026, 2, 2, 9, 0, seconds)).toISOString().replace(".000", "");
const hashOf = (value: Json): Hex => hash("blake3", jcs(value));

export const jsonLines = (documents: Json[]): string =>
  documents.map((document) => `${JSON.stringify(document)}\n`).join("");

export class TestLog {
  readonly random: Random;
  readonly leaves: Hex[] = [];
  /** Each entry as a line of the log file, but for those that `pad` adds. */
  readonly entries: JsonObject[] = [];
  readonly anchors: PlacedAnchor[] = [];
  readonly keys: SignedEnvelope[] = [];
  readonly genesis: Entry;
  readonly origin: Hex;
  signing: Signer[];
  recovery: Signer[];
  protected readonly sentHeads: SentHead[] = [];
  private readonly cheats: Cheats;

  constructor(seed: string, options: { name?: string; schemes?: Scheme[]; cheats?: Cheats } = {}) {
    const { name = seed, schemes = ["ed25519"], cheats = {} } = options;
    this.random = new Random(seed);
    this.cheats = cheats;
    this.signing = schemes.map((scheme) => this.signer(scheme));
    this.recovery = [this.signer()];
    this.genesis = this.logKeys("genesis", { name }, this.signing);
    this.origin = hashOf(this.keys[0] ?? null);
  }

  signer(scheme: Scheme = "ed25519", extra?: JsonObject): Signer {
    return makeSigner(scheme, this.random.bytes(32), extra);
  }

  /** For kind `json`, `bytes` must be the canonical form. It is bound to the log `boundTo`, or to none. */
  stamp(bytes: Uint8Array, kind: StampKind = "blake3", boundTo: Hex | null = this.origin): Entry {
    const digest = hash(kind === "json" ? "blake3" : kind, bytes);
    const nonce = this.random.hex();
    const salt = boundTo ? hash("keccak256", boundTo, nonce) : nonce;
    const subject = { type: "stamp", kind, digest, salt, ...(boundTo && { nonce }) };
    return this.append(kind, hash("keccak256", salt, digest), subject);
  }

  /** Logs this log's head in `hub`. Its receipts have a `via` for each later anchor of the hub. */
  sendHead(hub: TestLog, generation = 0): void {
    const size = this.leaves.length;
    const root = plainRoot(this.leaves);
    const commitment = hash("keccak256", this.origin, bigEndian(generation, 8), bigEndian(size, 8), root);
    const { index } = hub.append("head", commitment, {});
    this.sentHeads.push({ hub, index, generation, size, root });
  }

  /** Adds other people's entries. */
  pad(count: number): void {
    this.leaves.push(...this.random.times(count, () => this.random.hex()));
  }

  changeKeys(change: { signing?: Signer[]; recovery?: Signer[]; by?: Signer[] } = {}): Entry {
    const { signing = [this.signer()], recovery = this.recovery, by = this.signing } = change;
    [this.signing, this.recovery] = [signing, recovery];
    const previous = hashOf(this.keys.at(-1) ?? null);
    const fields = { origin: this.origin, index: this.leaves.length, previous, reason: "rotation" };
    return this.logKeys("keys", fields, [...by, ...signing]);
  }

  run(steps: Step[], options: RunOptions = {}): Run {
    const { id = "run_1", state = "sealed", hash: hashes = { leaf: "blake3", node: "keccak256" } } = options;
    const lines: RunLine[] = [];
    for (const [seq, { kind, body = {}, content = {} }] of steps.entries()) {
      const { commitments, salts } = this.commitTo(content);
      const honest = {
        ...{ v: 1, run: id, seq, prev: lines.at(-1)?.leaf ?? this.origin, nonce: this.random.hex(16) },
        ...{ recorded: claimedTime(seq * 7), source: "local", kind, body: { ...body, ...commitments } },
      };
      const event = this.cheats.event?.(honest) ?? honest;
      lines.push({ leaf: hash(hashes.leaf, "0x00", jcs(event)), event, ...(salts && { salts }) });
    }

    const leaves = lines.map(({ leaf }) => leaf);
    const logCapsule = (count: number, fields: JsonObject): Entry => {
      const root = plainRoot(leaves.slice(0, count), hashes.node);
      const summary = {
        origin: this.origin,
        run: id,
        hash: hashes,
        count,
        head: leaves[count - 1] ?? root,
        root,
      };
      const envelope = this.sign("capsule", { ...summary, ...fields }, this.signing);
      const commitment = hash("keccak256", bigEndian(count, 8), root, hashOf(envelope));
      return this.append("capsule", commitment, { type: "capsule", envelope });
    };
    const previous = hashOf(logCapsule(1, { state: "open" }).subject.envelope ?? null);
    const capsule = logCapsule(leaves.length, {
      state,
      previous,
      consistency: plainConsistency(1, leaves, hashes.node),
    });

    const event = (seq: number): Entry => {
      const { event = null, salts }: JsonObject = lines[seq] ?? {};
      const path = plainPath(seq, leaves, hashes.node);
      return {
        ...capsule,
        subject: { ...capsule.subject, type: "event", event, path, ...(salts && { salts }) },
      };
    };
    return { capsule, lines, event };
  }

  /** A fresh copy, which the caller may damage. */
  receipt({ index, subject }: Entry): ReceiptJson {
    const head = { origin: this.origin, size: this.leaves.length, root: plainRoot(this.leaves) };
    const via = this.sentHeads
      .filter(({ size }) => size > index)
      .flatMap(({ hub, ...sent }) => {
        const path = plainPath(index, this.leaves.slice(0, sent.size));
        return hub.anchorsOver(sent.index).map((anchor) => ({ hub: hub.origin, ...sent, path, anchor }));
      });
    return structuredClone({
      format: "peaklog-receipt/1",
      keys: this.keys,
      subject,
      index,
      checkpoint: {
        envelope: this.sign("checkpoint", head, this.signing),
        path: plainPath(index, this.leaves),
      },
      anchors: this.anchorsOver(index),
      ...(via.length > 0 && { via }),
    });
  }

  runFile({ capsule, lines }: Run): JsonObject[] {
    return [{ format: "peaklog-run/1", receipt: this.receipt(capsule) }, ...structuredClone(lines)];
  }

  anchorsOver(index: number): PlacedAnchor[] {
    return this.anchors
      .filter(({ size }) => size > index)
      .map((anchor) => ({ ...anchor, path: plainPath(index, this.leaves.slice(0, anchor.size)) }));
  }

  private commitTo(content: JsonObject): { commitments: JsonObject; salts: JsonObject | undefined } {
    const commitments: JsonObject = {};
    const salts: JsonObject = {};
    for (const [name, value] of Object.entries(content)) {
      const salt = this.random.hex();
      const isText = typeof value === "string";
      const digest = isText ? hash("blake3", Buffer.from(value)) : hashOf(value);
      const home = (parent: JsonObject): JsonObject =>
        name === "input" || name === "output" ? parent : ((parent.private ??= {}) as JsonObject);
      home(commitments)[name] = {
        form: isText ? "bytes" : "json",
        commitment: hash("keccak256", salt, digest),
      };
      home(salts)[name] = salt;
    }
    return { commitments, salts: Object.keys(salts).length > 0 ? salts : undefined };
  }

  private logKeys(type: string, fields: JsonObject, signers: Signer[]): Entry {
    const lists = {
      signing: this.signing.map(({ key }) => key),
      recovery: this.recovery.map(({ key }) => key),
    };
    const envelope = this.sign(type, { ...fields, ...lists }, signers);
    this.keys.push(envelope);
    return this.append("statement", hashOf(envelope), { type: "statement", envelope });
  }

  protected sign(type: string, fields: JsonObject, signers: Signer[]): SignedEnvelope {
    const { cheats } = this;
    const honest = { v: 1, time: claimedTime(0), ...fields };
    const bytes = jcs(cheats.payload ? cheats.payload(honest, type) : honest);
    const envelope = signEnvelope(
      `application/vnd.peaklog.${type}+json`,
      cheats.bytes?.(bytes, type) ?? bytes,
      cheats.signers?.(signers, type) ?? signers,
    );
    return cheats.envelope?.(envelope, type) ?? envelope;
  }

  protected append(kind: keyof typeof KINDS, commitment: Hex, subject: JsonObject): Entry {
    const index = this.leaves.push(hash("blake3", Uint8Array.of(0, KINDS[kind]), commitment)) - 1;
    this.entries.push(subject.envelope ? { kind, envelope: subject.envelope } : { kind, commitment });
    return { index, subject };
  }
}
