/** Runs the verifier on one record, and gathers what the page needs to explain its answer. */
import type { Finding } from "../src/chain/anchors.js";
import type { Code, SeenEvent } from "../src/index.js";
import { inspect, type Inspection } from "../src/verify.js";
import { type Anchoring, blockName } from "./blocks.js";
import { diagnose, type Diagnosis } from "./damage.js";
import type { Endpoints } from "./endpoints.js";
import type { Pair } from "./pairing.js";
import { digestOf, piecesOf, runLinesOf } from "./reading.js";
import { otherFormsOf } from "./resaved.js";
import type { RecordsTask, Settings } from "./task.js";
import { compare, type Comparison, type Text } from "./texts.js";

export interface Check extends Pair, Inspection {
  task: RecordsTask;
  /** The task's settings, with the block hash that is for this record. */
  settings: Settings;
  /** Of a run file: how many events it holds of each kind. */
  kinds: Map<string, number>;
  /** Of a run file whose events fail. */
  diagnosis: Diagnosis | undefined;
  /** Of sound events, if there are texts to compare. */
  comparison: Comparison | undefined;
  /** Of a file that is not the stamped one: how it differs, if that is only in how its text is saved. */
  resaved: string[] | undefined;
  /** If no endpoint serves the record's chain: the chains that they do serve. */
  servedChains: number[];
  /** The anchor that gives a proven record its time, and where it was made. */
  dating: Finding | undefined;
  anchoring: Anchoring | undefined;
}

const RUN_FAULTS: (Code | null)[] = [
  "event_count_mismatch",
  "leaf_hash_mismatch",
  "chain_broken",
  "chain_head_mismatch",
  "root_mismatch",
];

function settingsFor({ claims }: Pair, { settings, blockHashes }: RecordsTask): Settings {
  for (const block of claims?.blocks ?? []) {
    const hash = blockHashes?.get(blockName(block));
    if (hash) return { ...settings, block: { chainId: block.chainId, hash } };
  }
  return settings;
}

async function explainFault(check: Check): Promise<void> {
  const { receipt, report, evidence, file, task } = check;
  const subject = receipt?.subject;
  if (receipt && subject?.type === "capsule" && RUN_FAULTS.includes(report.code)) {
    check.diagnosis = await diagnose(receipt, subject.capsule, runLinesOf(evidence.file, task));
  }
  if (file && subject?.type === "stamp" && subject.kind !== "json" && report.code === "digest_mismatch") {
    const forms = await otherFormsOf(file.file, subject.kind, task);
    check.resaved = forms.find(({ digest }) => digest === subject.digest)?.differences;
  }
}

async function compareTexts(
  { receipt, report, evidence, task }: Check,
  texts: Text[],
): Promise<Comparison | undefined> {
  if (texts.length === 0 || report.verdict === "invalid") return undefined;
  if (receipt?.subject.type === "event") return compare(texts, [receipt.subject]);
  return report.subject?.type === "run" ? compare(texts, runLinesOf(evidence.file, task)) : undefined;
}

export async function checkRecord(
  pair: Pair,
  texts: Text[],
  task: RecordsTask,
  endpoints: Endpoints,
): Promise<Check> {
  const settings = settingsFor(pair, task);
  const kinds = new Map<string, number>();
  const onEvent = ({ event: { kind } }: SeenEvent): void => void kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  const inspection = await inspect(
    piecesOf(pair.evidence.file, task),
    { ...settings, file: pair.file?.file, onEvent },
    (kind, file) => digestOf(kind, file as File, task),
    () => endpoints.current(),
  );
  const { report, findings, fault } = inspection;
  if (findings.some(({ status }) => status === "chain_unreachable")) endpoints.keepAnswers();
  const dating = findings.find(
    ({ status, anchor }) =>
      status === "proven" && anchor.time === report.time && anchor.chainId === report.chain_id,
  );
  const check: Check = {
    ...pair,
    ...inspection,
    task,
    settings,
    kinds,
    diagnosis: undefined,
    comparison: undefined,
    resaved: undefined,
    servedChains: report.code === "no_chain" ? await endpoints.chains() : [],
    dating,
    anchoring: dating && (await endpoints.anchoringOf(dating)),
  };
  if (fault) await explainFault(check);
  else check.comparison = await compareTexts(check, texts);
  return check;
}
