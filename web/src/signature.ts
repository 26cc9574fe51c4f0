import type { EdwardsPoint } from "@noble/curves/abstract/edwards.js";
import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, equalBytes } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { ml_dsa44, ml_dsa65, ml_dsa87 } from "@noble/post-quantum/ml-dsa.js";

/** A table of a key's multiples costs as much as this many checks, and then makes each about three times as fast. */
const USES_BEFORE_TABLE = 16;

/** The key that was used last. In a log, one key signs thousands of statements in a row. */
let lastKey: { bytes: Uint8Array; point: EdwardsPoint; uses: number } | undefined;

function pointOfKey(bytes: Uint8Array): EdwardsPoint {
  if (!lastKey || !equalBytes(lastKey.bytes, bytes)) {
    lastKey = { bytes: Uint8Array.from(bytes), point: ed25519.Point.fromBytes(bytes), uses: 0 };
  }
  if (++lastKey.uses === USES_BEFORE_TABLE) lastKey.point.precompute(6);
  return lastKey.point;
}

/**
 * Checks [s]B = R + [k]A itself. The library's `verify` multiplies both sides by the cofactor, and so
 * accepts signatures that the format refuses. `Point.fromBytes` throws on a non-canonical encoding.
 */
function verifyEd25519(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean {
  const { Point } = ed25519;
  const encodedR = signature.subarray(0, 32);
  const A = pointOfKey(publicKey);
  const R = Point.fromBytes(encodedR);
  const s = bytesToNumberLE(signature.subarray(32));
  if (s >= Point.Fn.ORDER || A.isSmallOrder() || R.isSmallOrder()) return false;
  const k = bytesToNumberLE(sha512(concatBytes(encodedR, publicKey, message))) % Point.Fn.ORDER;
  return Point.BASE.multiplyUnsafe(s).equals(R.add(A.multiplyUnsafe(k)));
}

/** Lengths are those of RFC 8032 and FIPS 204, in bytes. */
export const SCHEMES = {
  ed25519: { keyLength: 32, signatureLength: 64, verify: verifyEd25519 },
  "ml-dsa-44": { keyLength: 1312, signatureLength: 2420, verify: ml_dsa44.verify },
  "ml-dsa-65": { keyLength: 1952, signatureLength: 3309, verify: ml_dsa65.verify },
  "ml-dsa-87": { keyLength: 2592, signatureLength: 4627, verify: ml_dsa87.verify },
};

export type Scheme = keyof typeof SCHEMES;

export function isValidSignature(
  scheme: Scheme,
  signature: Uint8Array,
  message: Uint8Array,
  publicKey: Uint8Array,
): boolean {
  const { signatureLength, verify } = SCHEMES[scheme];
  try {
    return signature.length === signatureLength && verify(signature, message, publicKey);
  } catch {
    return false; // The key or the signature does not decode.
  }
}
