/** Tells the receipt from the file that it is for. */
import { documentsOf } from "../src/documents.js";

export interface Chosen {
  /** A receipt or a run file. */
  evidence?: File | undefined;
  /** The stamped file. */
  file?: File | undefined;
}

/** By its name, so that a damaged receipt is reported as one; or by its contents, if it was renamed. */
async function isEvidence(file: File): Promise<boolean> {
  if (/\.peak\.jsonl?$/i.test(file.name)) return true;
  try {
    const format = (await documentsOf(file).next()).value?.value.format;
    return typeof format === "string" && format.startsWith("peaklog-");
  } catch {
    return false;
  }
}

const isReceiptOf = (receipt: File, file: File): boolean => receipt.name.startsWith(`${file.name}.peak`);

/** What is chosen once `added` joins `before`. Null if `added` is more than one record. */
export async function choose(before: Chosen, added: File[]): Promise<Chosen | null> {
  if (added.length > 2) return null;
  // A stamped file may itself be a receipt, so a pair of names counts for more than contents.
  const named = added.find((receipt) => added.some((file) => isReceiptOf(receipt, file)));
  const verdicts = await Promise.all(added.map(async (file) => (named ? file === named : isEvidence(file))));
  const [evidence, secondEvidence] = added.filter((_, at) => verdicts[at]);
  const [file, secondFile] = added.filter((_, at) => !verdicts[at]);
  if (secondEvidence ?? secondFile) return null;
  if (!evidence) return { evidence: before.evidence, file: file ?? before.file };

  // Holding the last record's file against a new receipt would raise a false alarm.
  const keepsFile = before.file && (!before.evidence || isReceiptOf(evidence, before.file));
  return { evidence, file: file ?? (keepsFile ? before.file : undefined) };
}
