/** Holds run files against the log. */
import type { Document } from "../documents.js";
import { eventLeaf } from "../event.js";
import { malformed, quote, visible } from "../fault.js";
import { checkSignatures } from "../keys.js";
import { readReceipt, type Receipt } from "../receipt.js";
import { checkRun } from "../run.js";
import { Field } from "../shape.js";
import type { Capsule } from "../statement.js";
import { Peaks } from "../tree.js";
import { checkInclusion, checkVia } from "../verify.js";
import { AuditFault, faultOf } from "./fault.js";
import type { History } from "./history.js";
import { readVersion } from "./lines.js";
import type { NamedFile, Progress } from "./source.js";

/** How one run file fared. */
export interface CheckedFile {
  name: string;
  /** The run that it claims to be of, if its first line can be read. */
  run: string | null;
  /** `current` is under the run's last capsule in the log, or a later one. `outdated` is under an earlier one. */
  outcome: "current" | "outdated" | "other_log" | AuditFault;
}

type Documents = AsyncGenerator<Document, void>;

async function readHeader(documents: Documents): Promise<{ receipt: Receipt; capsule: Capsule }> {
  const first = await documents.next();
  if (first.done) throw malformed("the file is empty");
  const header = new Field(first.value.value, "$");
  readVersion(header, "run", [1]);
  const receipt = readReceipt(header.get("receipt"));
  if (receipt.subject.type !== "capsule") throw malformed("a run file's receipt must be for a capsule");
  return { receipt, capsule: receipt.subject.capsule };
}

/** The file brings its own keys, which could stop short of a revocation or fork from it. */
function checkKeys({ genesis, keyChanges, index }: Receipt, history: History): void {
  const own = [genesis, ...keyChanges];
  const needed = history.keys.filter((statement) => statement.index < index);
  if (needed.some(({ envelope }, at) => envelope.hash !== own[at]?.envelope.hash)) {
    throw new AuditFault("signature_invalid", "its keys are not those that the log had");
  }
}

/** Checks a file of this log, of which `events` are the lines after the first. Returns whether it is up to date. */
async function checkAgainst(
  history: History,
  receipt: Receipt,
  capsule: Capsule,
  events: Documents,
): Promise<boolean> {
  const logged = history.runs.byId.get(capsule.run);
  // A file that was exported after the log file must start with the events that the log file knows of.
  const isLater = receipt.index >= history.size;
  const known = isLater ? logged?.events : undefined;
  const prefix = new Peaks(capsule.hash.node);
  await checkRun(capsule, events, ({ position, event }) => {
    if (known && position < known.size) prefix.push(eventLeaf(capsule.hash.leaf, event));
  });
  checkSignatures(receipt, {});
  checkInclusion(receipt);
  checkVia(receipt);
  if (known && (capsule.count < known.size || prefix.root() !== known.root)) {
    throw new AuditFault("capsule_conflict", "its events do not extend those of the logged capsule");
  }
  checkKeys(receipt, history);

  const run = `run ${quote(capsule.run)}`;
  if (!logged && !isLater) {
    throw new AuditFault(
      "log_forked",
      `${run} was logged as entry ${receipt.index}, but the log file lacks it`,
    );
  }
  if (logged && isLater && logged.state !== "open") {
    throw new AuditFault("capsule_conflict", `${run} has a capsule after its final one`);
  }
  return isLater || logged?.capsuleHash === capsule.envelope.hash;
}

async function checkFile(name: string, documents: Documents, history: History): Promise<CheckedFile> {
  let run = null;
  try {
    const { receipt, capsule } = await readHeader(documents);
    run = capsule.run;
    if (receipt.genesis.origin !== history.genesis.origin) return { name, run, outcome: "other_log" };
    const isCurrent = await checkAgainst(history, receipt, capsule, documents);
    return { name, run, outcome: isCurrent ? "current" : "outdated" };
  } catch (error) {
    return { name, run, outcome: faultOf(error).within(visible(name)) };
  } finally {
    await documents.return();
  }
}

export async function checkRunFiles(
  files: readonly NamedFile[],
  history: History,
  progress: Progress,
): Promise<CheckedFile[]> {
  const checked = [];
  for (const [position, [name, file]] of files.entries()) {
    const documents = progress.documents(file, "runs", { position, count: files.length });
    checked.push(await checkFile(name, documents, history));
  }
  return checked;
}
