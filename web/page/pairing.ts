/** Sorts the chosen files into records: each receipt or run file, with the file that it is for. */
import type { Hex } from "../src/bytes.js";
import { documentsOf, textOf } from "../src/documents.js";
import type { StampKind } from "../src/receipt.js";
import { readHead } from "../src/verify.js";
import { type Block, blocksOf } from "./blocks.js";
import { hasSystemName, isAppleDouble } from "./picked.js";
import { digestOf, noneIfFault, piecesOf, type Watcher } from "./reading.js";
import type { Picked } from "./task.js";

/** What a receipt or run file says of itself. None of it has been checked. */
interface Claims {
  stamp: { kind: StampKind; digest: Hex } | undefined;
  hasEvents: boolean;
  blocks: Block[];
}

export interface Pair {
  /** A receipt or a run file. */
  evidence: Picked;
  /** Undefined if the evidence cannot be read. */
  claims: Claims | undefined;
  /** The stamped file. */
  file: Picked | undefined;
  /** Whether this is `NAME.oldN.peak.json`, which was kept when the file was stamped again. */
  isKept: boolean;
}

export interface Pairing {
  pairs: Pair[];
  /** The files that no receipt is for. */
  others: Picked[];
  /** The operating system's own files. */
  passedOver: Picked[];
}

const EVIDENCE_SUFFIX = /\.peak\.jsonl?$/i;
const RECEIPT_SUFFIX = /(?<=[^/])\.peak\.json$/i;
const KEPT_SUFFIX = /\.old\d+(\.peak\.json)$/i;

/** macOS and other systems spell accented names in different ways. */
const normal = (name: string): string => name.normalize("NFC");

/** The name of the file that a receipt of this name is for. */
export const stampedName = (receipt: string): string | undefined =>
  RECEIPT_SUFFIX.test(receipt) ? normal(receipt.replace(RECEIPT_SUFFIX, "")) : undefined;

/** By how it begins, so that a receipt that is cut short is still known as one. */
async function looksLikeEvidence(file: File, watcher: Watcher): Promise<boolean> {
  for await (const start of textOf(piecesOf(file, watcher))) {
    return /^\s*\{/.test(start) && /"format"\s*:\s*"peaklog-(receipt|run|log)\//.test(start);
  }
  return false;
}

/**
 * Mail programs and browsers rename files, so contents count too. But not within a folder, for a name without
 * `.peak`: there, whoever can edit a file could delete its receipt and put other evidence in the file's place.
 */
async function isEvidence({ path, file }: Picked, hasReceipt: boolean, watcher: Watcher): Promise<boolean> {
  if (EVIDENCE_SUFFIX.test(file.name)) return true;
  if (hasReceipt || (path.includes("/") && !/\.peak\b/i.test(file.name))) return false;
  return (await looksLikeEvidence(file, watcher).catch(noneIfFault)) ?? false;
}

/** Each check starts by pairing again, which need not read every receipt again. */
const knownClaims = new WeakMap<File, Claims>();

async function claimsOf(file: File, watcher: Watcher): Promise<Claims> {
  const known = knownClaims.get(file);
  if (known) return known;
  const { receipt, isRun } = await readHead(documentsOf(piecesOf(file, watcher)));
  const { subject } = receipt;
  const claims = {
    stamp: subject.type === "stamp" ? subject : undefined,
    hasEvents: isRun || subject.type === "event",
    blocks: blocksOf(receipt),
  };
  knownClaims.set(file, claims);
  return claims;
}

/** Looks files up by a key. A key that several files share finds none of them. */
function byUniqueKey(files: Picked[], keyOf: (picked: Picked) => string): Map<string, Picked | undefined> {
  const found = new Map<string, Picked | undefined>();
  for (const picked of files) {
    const key = normal(keyOf(picked));
    found.set(key, found.has(key) ? undefined : picked);
  }
  return found;
}

/** Pairs receipts with the files that they are named after, by whole path or by name alone. */
function pairByName(pairs: Pair[], files: Picked[], nameOf: (picked: Picked) => string): void {
  const named = byUniqueKey(files, nameOf);
  const receipts = byUniqueKey(
    pairs.map(({ evidence }) => evidence),
    nameOf,
  );
  for (const pair of pairs) {
    const name = normal(nameOf(pair.evidence));
    const stamped = stampedName(name);
    if (stamped && receipts.get(name)) pair.file = named.get(stamped);
  }
}

/** Pairs receipts with files that have the stamped fingerprint, whatever their names. */
async function pairByDigest(pairs: Pair[], files: Picked[], watcher: Watcher): Promise<void> {
  for (const kind of new Set(pairs.flatMap(({ claims }) => claims?.stamp?.kind ?? []))) {
    const byDigest = new Map<Hex | undefined, Picked[]>();
    for (const picked of files) {
      const digest = await digestOf(kind, picked.file, watcher).catch(noneIfFault);
      byDigest.set(digest, byDigest.get(digest) ?? []);
      byDigest.get(digest)?.push(picked);
    }
    for (const pair of pairs) {
      if (pair.claims?.stamp?.kind === kind) pair.file = byDigest.get(pair.claims.stamp.digest)?.pop();
    }
  }
}

export async function pairUp(chosen: Picked[], watcher: Watcher): Promise<Pairing> {
  const files: Picked[] = [];
  const passedOver: Picked[] = [];
  for (const picked of chosen) ((await isAppleDouble(picked)) ? passedOver : files).push(picked);

  const paths = new Set(files.map(({ path }) => normal(path)));
  const stampedPaths = new Set([...paths].map(stampedName));
  const pairs: Pair[] = [];
  const plain: Picked[] = [];
  for (const [at, picked] of files.entries()) {
    watcher.progress(`Sorting file ${at + 1} of ${files.length}…`);
    const path = normal(picked.path);
    if (await isEvidence(picked, stampedPaths.has(path), watcher)) {
      const claims = await claimsOf(picked.file, watcher).catch(noneIfFault);
      const isKept = KEPT_SUFFIX.test(path) && paths.has(path.replace(KEPT_SUFFIX, "$1"));
      pairs.push({ evidence: picked, claims, file: undefined, isKept });
    } else {
      (hasSystemName(picked) && !stampedPaths.has(path) ? passedOver : plain).push(picked);
    }
  }

  const waiting = (): Pair[] => pairs.filter(({ claims, file }) => !file && (!claims || claims.stamp));
  const unclaimed = (): Picked[] => {
    const claimed = new Set(pairs.map(({ file }) => file));
    return plain.filter((picked) => !claimed.has(picked));
  };
  const isRenamed = ({ evidence }: Pair): boolean => stampedName(evidence.path) === undefined;

  // A stamped file may itself be a receipt, so any file can be the one beside its receipt.
  pairByName(waiting(), files, ({ path }) => path);
  await pairByDigest(waiting(), unclaimed(), watcher);
  pairByName(waiting(), unclaimed(), ({ file }) => file.name);
  // A second download of a receipt, such as `NAME.peak (1).json`, is for a file that already has one.
  await pairByDigest(waiting().filter(isRenamed), plain, watcher);
  // A receipt that is named after one file is never held against another: that would be a false alarm.
  const [only] = waiting().filter(isRenamed);
  if (only && pairs.length === 1 && plain.length === 1) only.file = plain[0];

  return { pairs, others: unclaimed(), passedOver };
}
