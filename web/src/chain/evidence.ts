/** Reads a contract's storage from a block header and two trie proofs, with no network. */
import { fromHex, type Hex, toHex } from "../bytes.js";
import type { Evidence } from "../receipt.js";
import { decodeRlp, provenValue } from "./trie.js";

const HEADER_STATE_ROOT = 3;
const HEADER_NUMBER = 8;
const ACCOUNT_STORAGE_ROOT = 2;
const ACCOUNT_CODE_HASH = 3;

/** The hash at `position` in an RLP list. Later forks may add fields to the list. */
function hashIn(list: Uint8Array | null, position: number): Hex | null {
  const fields = list && decodeRlp(list);
  const field = Array.isArray(fields) ? fields[position] : null;
  return field instanceof Uint8Array && field.length === 32 ? toHex(field) : null;
}

/** The number of the block that the evidence claims to be for. Null if its header has none. */
export function blockNumberOf({ header }: Evidence): bigint | null {
  const fields = decodeRlp(fromHex(header));
  const field = Array.isArray(fields) ? fields[HEADER_NUMBER] : null;
  return field instanceof Uint8Array && field.length <= 8 ? BigInt(`0x0${toHex(field).slice(2)}`) : null;
}

/**
 * The word in `slot` of the contract at `address`, and the hash of that contract's code, in the block with this
 * header. Null if the proofs show no such thing. The caller must already trust the header.
 */
export function provenStorage(
  { header, accountProof, storageProof }: Evidence,
  address: Hex,
  slot: Hex,
): { value: bigint; codeHash: Hex } | null {
  const stateRoot = hashIn(fromHex(header), HEADER_STATE_ROOT);
  const account = stateRoot && provenValue(stateRoot, address, accountProof);
  const storageRoot = hashIn(account, ACCOUNT_STORAGE_ROOT);
  const codeHash = hashIn(account, ACCOUNT_CODE_HASH);
  const stored = storageRoot && provenValue(storageRoot, slot, storageProof);
  const word = stored && decodeRlp(stored);
  if (!codeHash || !(word instanceof Uint8Array) || word.length === 0 || word.length > 32) return null;
  return { value: BigInt(toHex(word)), codeHash };
}
