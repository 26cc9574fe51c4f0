/** The shapes of DSSE envelopes and of their four payloads. `keys.ts` judges the signatures. */
import { type Algorithm, ALGORITHMS, hash, type Hex } from "./bytes.js";
import { Fault } from "./fault.js";
import { FILE_DEPTH, jcs, type Json, parseJson } from "./json.js";
import { Field } from "./shape.js";
import { type Scheme, SCHEMES } from "./signature.js";

export interface Envelope {
  /** BLAKE3 of the whole envelope in canonical form, signatures included. */
  hash: Hex;
  payloadType: string;
  payload: Uint8Array;
  signatures: { keyid: Hex; sig: Uint8Array }[];
}

export interface Statement {
  /** The type that this place in the file calls for. */
  type: "genesis" | "keys" | "capsule" | "checkpoint";
  envelope: Envelope;
  /** The payload, parsed. */
  content: Json;
  /** The log that it claims to belong to. */
  origin: Hex;
}

export interface Key {
  id: Hex;
  alg: Scheme;
  public: Hex;
}

export interface KeyStatement extends Statement {
  index: number;
  /** The hash of the key statement before it. The genesis has none. */
  previous: Hex | null;
  signing: Key[];
  recovery: Key[];
}

export interface Genesis extends KeyStatement {
  name: string;
}

const RUN_STATES = ["open", "sealed", "abandoned"] as const;

export interface Capsule extends Statement {
  run: string;
  state: (typeof RUN_STATES)[number];
  hash: { leaf: Algorithm; node: Algorithm };
  count: number;
  head: Hex;
  root: Hex;
}

export interface Checkpoint extends Statement {
  size: number;
  root: Hex;
}

export function readEnvelope(field: Field): Envelope {
  field.only("payloadType", "payload", "signatures");
  const signatures = field.get("signatures").list();
  return {
    payloadType: field.get("payloadType").string(),
    payload: field.get("payload").base64(),
    signatures: signatures.map((signature) => {
      signature.only("keyid", "sig");
      return { keyid: signature.get("keyid").hash(), sig: signature.get("sig").base64() };
    }),
    hash: hash("blake3", jcs(field.object())),
  };
}

function readStatement(field: Field, type: Statement["type"]): [Statement, Field] {
  const envelope = readEnvelope(field);
  const encoded = field.get("payload");
  let content;
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(envelope.payload);
    content = parseJson(text, FILE_DEPTH);
  } catch (error) {
    throw encoded.fault(error instanceof Fault ? `is not strict JSON: ${error.message}` : "is not UTF-8");
  }
  const payload = new Field(content, encoded.place);
  payload.versionOne();
  payload.get("time").string();
  const origin = type === "genesis" ? envelope.hash : payload.get("origin").hash();
  return [{ type, envelope, content, origin }, payload];
}

function readKey(field: Field): Key {
  const alg = field.get("alg").oneOf(Object.keys(SCHEMES) as Scheme[], "unknown_algorithm");
  const id = hash("blake3", jcs(field.object()));
  return { id, alg, public: field.get("public").hex(SCHEMES[alg].keyLength) };
}

const readKeyLists = (payload: Field): Pick<KeyStatement, "signing" | "recovery"> => ({
  signing: payload.get("signing").list().map(readKey),
  recovery: payload.get("recovery").list().map(readKey),
});

export function readGenesis(field: Field): Genesis {
  const [statement, payload] = readStatement(field, "genesis");
  const name = payload.get("name").string();
  return { ...statement, ...readKeyLists(payload), name, index: 0, previous: null };
}

/** The changes of keys that were read, by their envelope's JSON. Every file of a log repeats them all. */
const knownChanges = new Map<string, KeyStatement>();
let knownCharacters = 0;
const MAX_KNOWN_CHARACTERS = 16 << 20;

/** The same envelope gives the same object again, so that `keys.ts` can tell that it has checked it. */
export function readKeyChange(field: Field): KeyStatement {
  const text = JSON.stringify(field.object());
  const known = knownChanges.get(text);
  if (known) return known;

  const statement = readNewKeyChange(field);
  knownCharacters += text.length;
  if (knownCharacters > MAX_KNOWN_CHARACTERS) {
    knownChanges.clear();
    knownCharacters = text.length;
  }
  knownChanges.set(text, statement);
  return statement;
}

function readNewKeyChange(field: Field): KeyStatement {
  const [statement, payload] = readStatement(field, "keys");
  payload.get("reason").string();
  return {
    ...statement,
    ...readKeyLists(payload),
    index: payload.get("index").count(),
    previous: payload.get("previous").hash(),
  };
}

export function readCapsule(field: Field): Capsule {
  const [statement, payload] = readStatement(field, "capsule");
  payload.optional("previous")?.hash();
  payload.optional("consistency")?.hashes();
  payload.optional("reason")?.string();
  const algorithm = (use: string): Algorithm =>
    payload.get("hash").get(use).oneOf(ALGORITHMS, "unknown_algorithm");
  return {
    ...statement,
    run: payload.get("run").string(),
    state: payload.get("state").oneOf(RUN_STATES, "malformed"),
    hash: { leaf: algorithm("leaf"), node: algorithm("node") },
    count: payload.get("count").count(),
    head: payload.get("head").hash(),
    root: payload.get("root").hash(),
  };
}

export function readCheckpoint(field: Field): Checkpoint {
  const [statement, payload] = readStatement(field, "checkpoint");
  return { ...statement, size: payload.get("size").count(), root: payload.get("root").hash() };
}
