import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, numberToBytesLE } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { ml_dsa44, ml_dsa65, ml_dsa87 } from "@noble/post-quantum/ml-dsa.js";
import { hash, type Hex, toHex } from "../../src/bytes.js";
import { jcs, type JsonObject } from "../../src/json.js";
import type { Scheme } from "../../src/signature.js";

export interface Signer {
  key: { alg: Scheme; public: Hex } & JsonObject;
  id: Hex;
  sign(message: Uint8Array): Uint8Array;
}

export interface SignedEnvelope extends JsonObject {
  payloadType: string;
  payload: string;
  signatures: { keyid: Hex; sig: string }[];
}

const ML_DSA = { "ml-dsa-44": ml_dsa44, "ml-dsa-65": ml_dsa65, "ml-dsa-87": ml_dsa87 };

export function makeSigner(alg: Scheme, seed: Uint8Array, extra: JsonObject = {}): Signer {
  const { publicKey, secretKey } = (alg === "ed25519" ? ed25519 : ML_DSA[alg]).keygen(seed);
  const key = { ...extra, alg, public: toHex(publicKey) };
  return {
    key,
    id: hash("blake3", jcs(key)),
    sign: (message) =>
      alg === "ed25519"
        ? ed25519.sign(message, secretKey)
        : ML_DSA[alg].sign(message, secretKey, { extraEntropy: false }),
  };
}

const { Point } = ed25519;

/** Ed25519 with secret `a` and nonce `r`, bent: a point added to the key or to R, or a number added to s. */
export function craftedSigner(
  a: bigint,
  r: bigint,
  { inKey = Point.ZERO, inR = Point.ZERO, excess = 0n } = {},
): Signer {
  const A = Point.BASE.multiplyUnsafe(a).add(inKey).toBytes();
  const R = Point.BASE.multiplyUnsafe(r).add(inR).toBytes();
  const key = { alg: "ed25519", public: toHex(A) } as const;
  const sign = (message: Uint8Array): Uint8Array => {
    const k = bytesToNumberLE(sha512(Buffer.concat([R, A, message])));
    return Buffer.concat([R, numberToBytesLE(((r + k * a) % Point.Fn.ORDER) + excess, 32)]);
  };
  return { key, id: hash("blake3", jcs(key)), sign };
}

export function signEnvelope(payloadType: string, payload: Uint8Array, signers: Signer[]): SignedEnvelope {
  const head = `DSSEv1 ${Buffer.byteLength(payloadType)} ${payloadType} ${payload.length} `;
  const message = Buffer.concat([Buffer.from(head), payload]);
  return {
    payloadType,
    payload: Buffer.from(payload).toString("base64"),
    signatures: [...new Set(signers)]
      .map((signer) => ({ keyid: signer.id, sig: Buffer.from(signer.sign(message)).toString("base64") }))
      .sort((a, b) => (a.keyid < b.keyid ? -1 : 1)),
  };
}
