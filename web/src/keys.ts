/** Who may sign what: the key history of a log, and the statements that rest on it. */
import { equalBytes } from "@noble/curves/utils.js";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { fromHex, type Hex } from "./bytes.js";
import { Fault } from "./fault.js";
import { jcs } from "./json.js";
import type { Receipt } from "./receipt.js";
import { isValidSignature } from "./signature.js";
import type { Key, KeyStatement, Statement } from "./statement.js";

const invalid = (message: string): Fault => new Fault("signature_invalid", message);

/**
 * The signatures that were found valid, each as its envelope's hash and its key's id. Every file of a log repeats
 * the genesis, and a run file its capsule. Both hashes cover all that the check reads.
 */
const validSignatures = new Set<string>();
const MAX_REMEMBERED = 50_000;

/** Checks all that needs no key, and returns a test of whether a given key signed `statement`. */
function signersOf(statement: Statement, origin: Hex): (key: Key) => boolean {
  const { payloadType, payload, signatures } = statement.envelope;
  const name = `the ${statement.type} statement`;
  if (payloadType !== `application/vnd.peaklog.${statement.type}+json`) {
    throw invalid(`${name} has another payload type`);
  }
  if (!equalBytes(payload, jcs(statement.content))) throw invalid(`${name} is not in canonical form`);
  if (statement.origin !== origin) throw invalid(`${name} belongs to another log`);
  if (signatures.some(({ keyid }, at) => keyid <= (signatures[at - 1]?.keyid ?? ""))) {
    throw invalid(`the signatures of ${name} are repeated or out of order`);
  }

  const prefix = `DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `;
  const message = concatBytes(utf8ToBytes(prefix), payload);
  const byKey = new Map(signatures.map(({ keyid, sig }) => [keyid, sig]));
  const answers = new Map<Hex, boolean>();
  return (key) => {
    const pair = statement.envelope.hash + key.id;
    if (validSignatures.has(pair)) return true;
    const sig = byKey.get(key.id);
    const signed =
      answers.get(key.id) ?? (!!sig && isValidSignature(key.alg, sig, message, fromHex(key.public)));
    answers.set(key.id, signed);
    if (validSignatures.size >= MAX_REMEMBERED) validSignatures.clear();
    if (signed) validSignatures.add(pair);
    return signed;
  };
}

const idsOf = (keys: Key[]): string => keys.map((key) => key.id).join();

/** The statements that were found sound, each with the log and the statement after which it was checked. */
const soundAfter = new WeakMap<KeyStatement, string>();

export function checkKeyStatement(
  statement: KeyStatement,
  before: KeyStatement | undefined,
  origin: Hex,
): void {
  const place = origin + (before?.envelope.hash ?? "");
  if (soundAfter.get(statement) === place) return;
  checkRules(statement, before, origin);
  soundAfter.set(statement, place);
}

function checkRules(statement: KeyStatement, before: KeyStatement | undefined, origin: Hex): void {
  const name = before ? `the key change at entry ${statement.index}` : "the genesis statement";
  const signed = signersOf(statement, origin);
  if (statement.signing.length === 0) throw invalid(`${name} names no signing key`);
  if (!statement.signing.every(signed)) throw invalid(`${name} is not signed by every key that it names`);
  if (!before) return;

  if (statement.previous !== before.envelope.hash || statement.index <= before.index) {
    throw invalid(`${name} does not follow the key statement before it`);
  }
  if (before.recovery.some(signed)) return;
  if (!before.signing.every(signed)) {
    throw invalid(`${name} is authorised neither by the previous signing keys nor by a recovery key`);
  }
  if (idsOf(statement.recovery) !== idsOf(before.recovery)) {
    throw invalid(`${name} replaces the recovery keys without a recovery key's signature`);
  }
}

/** Requires a signature by each signing key of the last key statement whose index is below `position`. */
export function checkSigned(
  statement: Statement,
  position: number,
  history: KeyStatement[],
  origin: Hex,
): void {
  const inForce = history.findLast(({ index }) => index < position);
  if (!inForce?.signing.every(signersOf(statement, origin))) {
    throw invalid(`the ${statement.type} is not signed by every key that was in force`);
  }
}

/** Checks every statement in `receipt`, and that the log is the one that `pins` names. */
export function checkSignatures(receipt: Receipt, pins: { origin?: Hex }): void {
  const { genesis, subject, checkpoint } = receipt;
  const { origin } = genesis;
  const history = [genesis, ...receipt.keyChanges];

  if (pins.origin && pins.origin !== origin) {
    throw invalid(`the receipt is from the log ${origin}, not from the expected ${pins.origin}`);
  }

  history.forEach((statement, at) => {
    checkKeyStatement(statement, history[at - 1], origin);
  });
  if (subject.type === "statement") {
    const logged = history.find(({ envelope }) => envelope.hash === subject.envelope.hash);
    if (logged?.index !== receipt.index) {
      throw invalid(`the statement is not the one that the key history has at entry ${receipt.index}`);
    }
  } else if (subject.type !== "stamp") {
    checkSigned(subject.capsule, receipt.index, history, origin);
  }
  checkSigned(checkpoint, checkpoint.size, history, origin);
}

/**
 * Requires the pinned key among the receipt's signing keys. A receipt knows only the keys up to its own
 * making, so one that it lacks may be a later key of the same log. That is no sign of tampering.
 */
export function checkPinnedKey({ genesis, keyChanges }: Receipt, pin: Hex | undefined): void {
  const isPinned = (key: Key): boolean => key.id === pin || key.public === pin;
  if (pin && ![genesis, ...keyChanges].some(({ signing }) => signing.some(isPinned))) {
    const why = "it is older than that key, or of another log";
    throw new Fault("unknown_key", `the expected key is not among the receipt's signing keys: ${why}`);
  }
}
