import { type Algorithm, hash, type Hex } from "./bytes.js";
import { jcs, type JsonObject } from "./json.js";
import type { Field } from "./shape.js";

/** One step of a run, as it was read: fields that this version does not know are kept, and hashed. */
export interface RunEvent extends JsonObject {
  run: string;
  seq: number;
  prev: Hex;
  /** The recorder's clock: a claim, not a proof. */
  recorded: string;
  source: string;
  kind: string;
  body: JsonObject;
}

/** The disclosed salts of an event, under `input`, `output` and `private.NAME`. */
export type Salts = Map<string, Hex>;

export function readEvent(field: Field): RunEvent {
  field.versionOne();
  for (const name of ["run", "recorded", "source", "kind"]) field.get(name).string();
  field.get("seq").count();
  field.get("prev").hash();
  field.get("nonce").hex(16);
  field.get("body").object();
  return field.object() as RunEvent;
}

export function readSalts(field: Field | undefined): Salts {
  const salts: Salts = new Map();
  for (const name of ["input", "output"]) {
    const salt = field?.optional(name);
    if (salt) salts.set(name, salt.hash());
  }
  const named = field?.optional("private");
  if (named) {
    for (const name of Object.keys(named.object())) salts.set(`private.${name}`, named.get(name).hash());
  }
  return salts;
}

export const eventLeaf = (algorithm: Algorithm, event: RunEvent): Hex => hash(algorithm, "0x00", jcs(event));
