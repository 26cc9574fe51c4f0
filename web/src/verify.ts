/** The checks, in the order that the format gives them. */
import { type Bytes, hash } from "./bytes.js";
import { checkAnchors, type Finding } from "./chain/anchors.js";
import type { Rpc } from "./chain/rpc.js";
import { checkOpening, disclosedCommitments, fileDigest, namesOpenedBy, openingsOf } from "./content.js";
import { type Document, documentsOf } from "./documents.js";
import { Fault, malformed } from "./fault.js";
import { checkPinnedKey, checkSignatures } from "./keys.js";
import { readContent, readTrust, type VerifyOptions } from "./options.js";
import { entryLeaf, headLeaf, readFormat, readReceipt, type Receipt, type Subject } from "./receipt.js";
import type { Report, SubjectReport } from "./report.js";
import { checkEvent, checkRun } from "./run.js";
import { Field } from "./shape.js";
import { rootFromPath } from "./tree.js";
import {
  anchorReports,
  notChecked,
  type Outcome,
  outcomeOf,
  type Scope,
  timesOf,
  verdictOf,
} from "./verdict.js";

type Documents = AsyncGenerator<Document, void>;

function describe(subject: Subject, isRun: boolean): SubjectReport {
  switch (subject.type) {
    case "stamp":
      return { type: "stamp", kind: subject.kind, digest: subject.digest };
    case "statement":
      return { type: "statement", hash: subject.envelope.hash };
    case "event":
      return { type: "event", event: subject.event };
    case "capsule": {
      const { run, state, count } = subject.capsule;
      return { type: isRun ? "run" : "capsule", run, state, count };
    }
  }
}

/** Reads the receipt. Of a run file, that leaves the events in `documents`. */
export async function readHead(documents: Documents): Promise<{ receipt: Receipt; isRun: boolean }> {
  const first = await documents.next();
  if (first.done) throw malformed("the file is empty");
  const head = new Field(first.value.value, "$");
  const isRun = readFormat(head) === "run";
  const receipt = readReceipt(isRun ? head.get("receipt") : head);
  if (isRun) {
    if (receipt.subject.type !== "capsule") throw malformed("a run file's receipt must be for a capsule");
  } else {
    const extra = await documents.next();
    if (!extra.done) throw malformed(`line ${extra.value.line}: a second document follows the receipt`);
  }
  return { receipt, isRun };
}

async function checkFile(subject: Subject, file: Bytes | string, digestOf: typeof fileDigest): Promise<void> {
  if (typeof file === "string") throw malformed("file must be the file's bytes, not its name or its text");
  if (subject.type !== "stamp") throw malformed("a file was given, but this is not the receipt of a file");
  const digest = await digestOf(subject.kind, file);
  if (digest !== subject.digest) {
    throw new Fault("digest_mismatch", `the file's digest is ${digest}, but ${subject.digest} was stamped`);
  }
}

/** For a stamp, returns whether it is bound to its log. */
function checkBinding({ subject, genesis }: Receipt): boolean | null {
  if (subject.type !== "stamp") return null;
  if (subject.nonce === undefined) return false;
  if (hash("keccak256", genesis.origin, subject.nonce) !== subject.salt) {
    throw new Fault(
      "stamp_not_bound",
      "the stamp's nonce does not give its salt, so it was not made for this log",
    );
  }
  return true;
}

/** Checks both paths of each `via`. The head is always rebuilt with the receipt's own origin. */
export function checkVia({ subject, index, genesis, via }: Receipt): void {
  const leaf = entryLeaf(subject);
  for (const [at, item] of via.entries()) {
    const which = `via ${at + 1} of ${via.length}`;
    if (rootFromPath("keccak256", leaf, { index, size: item.size, path: item.path }) !== item.root) {
      throw new Fault(
        "inclusion_invalid",
        `the path from entry ${index} does not lead to the head in ${which}`,
      );
    }
    const { size, path, root } = item.anchor;
    if (
      rootFromPath("keccak256", headLeaf(genesis.origin, item), { index: item.index, size, path }) !== root
    ) {
      throw new Fault(
        "inclusion_invalid",
        `the path from the head does not lead to the hub's root in ${which}`,
      );
    }
  }
}

export function checkInclusion({ subject, index, checkpoint, checkpointPath, anchors }: Receipt): void {
  const leaf = entryLeaf(subject);
  const trees = [{ ...checkpoint, path: checkpointPath }, ...anchors];
  const wrong = trees.findIndex(
    ({ size, path, root }) => rootFromPath("keccak256", leaf, { index, size, path }) !== root,
  );
  if (wrong >= 0) {
    const tree = wrong === 0 ? "the signed checkpoint" : `anchor ${wrong} of ${anchors.length}`;
    throw new Fault("inclusion_invalid", `the path from entry ${index} does not lead to the root of ${tree}`);
  }
}

/** A report, and the receipt behind it if that could be read. */
export interface Inspection {
  report: Report;
  receipt: Receipt | undefined;
  /** What ended the checks before the chain was reached. */
  fault: Fault | undefined;
  findings: Finding[];
}

/**
 * `verify` for the page, which draws the receipt and remembers the digests of large files. `rpcs` stands in for
 * `options.rpcUrls`, so that many receipts can share their answers.
 */
export async function inspect(
  evidence: Bytes | string,
  options: VerifyOptions,
  digestOf = fileDigest,
  rpcs?: () => Rpc[],
): Promise<Inspection> {
  const documents = documentsOf(evidence);
  let receipt: Receipt | undefined;
  let scope: Scope | undefined;
  let outcome: Outcome;
  try {
    const { file } = options;
    const trust = readTrust(options);
    const content = readContent(options);
    const head = await readHead(documents);
    receipt = head.receipt;
    const { subject } = receipt;
    const described = describe(subject, head.isRun);
    scope = {
      subject: described,
      trust,
      hasFile: file !== undefined,
      opened: [...content.keys()],
      isSound: false,
      findings: [],
      bound: null,
    };
    const openings = openingsOf(subject, content);
    const anyContent = options.content?.any;
    const disclosed = anyContent === undefined ? [] : disclosedCommitments(subject);

    if (file !== undefined) await checkFile(subject, file, digestOf);
    const bound = checkBinding(receipt);
    if (subject.type === "capsule" && head.isRun) await checkRun(subject.capsule, documents, options.onEvent);
    if (subject.type === "event") checkEvent(subject);
    for (const opening of openings) await checkOpening(opening);
    if (anyContent !== undefined) scope.opened.push(...(await namesOpenedBy(anyContent, disclosed)));
    checkSignatures(receipt, trust);
    checkInclusion(receipt);
    checkVia(receipt);
    checkPinnedKey(receipt, trust.key);
    scope.isSound = true;
    scope.bound = bound;
    scope.findings = await checkAnchors(receipt, trust, rpcs?.());
    outcome = outcomeOf(scope.findings, described, trust);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    outcome = error;
  } finally {
    await documents.return();
  }
  const fault = outcome instanceof Fault ? outcome : undefined;
  return { receipt, fault, findings: scope?.findings ?? [], report: reportOf(outcome, receipt, scope) };
}

function reportOf(outcome: Outcome, receipt: Receipt | undefined, scope: Scope | undefined): Report {
  const verdict = verdictOf(outcome);
  return {
    schema_version: 1,
    verdict,
    code: outcome.code,
    message: outcome.message,
    ...timesOf(outcome),
    matched_content: scope?.isSound ? [...new Set(scope.opened)].sort() : [],
    not_checked: scope && verdict ? notChecked(scope, outcome) : [],
    origin: receipt?.genesis.origin ?? null,
    index: receipt?.index ?? null,
    subject: scope?.subject ?? null,
    bound: scope?.bound ?? null,
    first_bad_event: outcome instanceof Fault ? outcome.badEvent : null,
    anchors: (scope?.findings ?? []).flatMap(anchorReports),
  };
}

/**
 * Verifies a receipt (`.peak.json`) or a run file (`.peak.jsonl`), given as its contents.
 *
 * Bad evidence is an answer, not an exception: accept a record only if `verdict` is `"proven"`. The promise
 * rejects only when one of your own streams or callbacks throws.
 */
export async function verify(evidence: Bytes | string, options: VerifyOptions = {}): Promise<Report> {
  return (await inspect(evidence, options)).report;
}
