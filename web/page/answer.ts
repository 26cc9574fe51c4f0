/** From the chosen files to what the page shows: one record in full, or many in a table. */
import { batchOf } from "./batch.js";
import { distinctBlocks } from "./blocks.js";
import { type Check, checkRecord } from "./check.js";
import { Endpoints } from "./endpoints.js";
import { withoutEvidence } from "./failures.js";
import { checkPack, isPack } from "./pack/pack.js";
import { pairUp } from "./pairing.js";
import { resultOf, verdictCard } from "./result.js";
import type { Answer, RecordsTask } from "./task.js";
import { MAX_TEXTS, readText, type Text } from "./texts.js";

export async function answer(task: RecordsTask): Promise<Answer> {
  if (isPack(task.files)) return checkPack(task);
  const pairing = await pairUp(task.files, task);
  const { pairs, others } = pairing;
  if (pairs.length === 0) return { parts: [verdictCard(withoutEvidence(others))], unaskedChains: [] };

  // Beside an event or a run, a file without a receipt may be one of its prompts or outputs.
  const takesText = pairs.some(({ claims }) => claims?.hasEvents);
  const areTexts = takesText && others.length <= MAX_TEXTS;
  const texts: Text[] = [];
  if (takesText && task.pasted) texts.push(await readText(task.pasted, task));
  if (areTexts) for (const { file } of others) texts.push(await readText(file, task));

  const endpoints = new Endpoints(task.settings.rpcUrls ?? [], task.signal);
  const checks: Check[] = [];
  for (const pair of pairs) {
    task.progress(
      pairs.length > 1 ? `Checking record ${checks.length + 1} of ${pairs.length}…` : "Checking…",
    );
    checks.push(await checkRecord(pair, texts, task, endpoints));
  }

  // In a folder, though, it may as well have lost its receipt, and the table says both.
  const isOneRecord = checks.length === 1 && others.every(({ path }) => areTexts && !path.includes("/"));
  const [only] = isOneRecord ? checks : [];
  const unasked = checks
    .filter(({ report }) => report.code === "no_chain" || report.code === "chain_unreachable")
    .flatMap(({ findings }) =>
      findings.filter(({ status }) => status !== "untrusted_registry" && status !== "passed_over"),
    );
  return {
    parts: only ? await resultOf(only, texts) : batchOf({ ...pairing, checks, texts }, task),
    unaskedChains: [...new Set(unasked.map(({ anchor }) => anchor.chainId))],
    blocks: distinctBlocks(pairs.flatMap(({ claims }) => claims?.blocks ?? [])),
    takesText,
  };
}
