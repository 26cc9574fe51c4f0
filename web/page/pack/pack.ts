/** Audits a pack, or a log file, and lays out the report. */
import { faultOf } from "../../src/audit/fault.js";
import { inspectParts, periodFor } from "../../src/audit/pack.js";
import type { AuditProgress } from "../../src/audit/source.js";
import type { Answer, RecordsTask } from "../task.js";
import type { Audited } from "./audited.js";
import { detailsSection, limitsSection } from "./details.js";
import { readHandover } from "./handover.js";
import { typedPeriod } from "./period-fields.js";
import { runSections } from "./runs.js";
import { auditCard, refusalCard } from "./verdict.js";

export { isPack } from "./handover.js";

const STEPS: Record<AuditProgress["step"], string> = {
  log: "Reading the log",
  hub: "Reading the hub's log",
  runs: "Checking the runs",
  chain: "Asking the chain",
};

/** Lets the browser draw and take input. A timer would crawl in a tab that is not in front. */
function breathe(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

function answerOf(audited: Audited): Answer {
  const { report, found } = audited;
  const runs = found && runSections(audited, found);
  // The table can take many pages, so it comes last.
  const parts = [
    auditCard(audited),
    runs?.attention,
    found && report.verdict !== "invalid" && limitsSection(audited),
    detailsSection(audited),
    runs?.table,
  ];
  const unasked = report.anchors.filter(({ code }) => code === "no_chain" || code === "chain_unreachable");
  return {
    parts: parts.filter((part) => part instanceof HTMLElement),
    unaskedChains: [...new Set(unasked.map(({ chain_id }) => chain_id))],
  };
}

const refusal = (headline: string, error: unknown): Answer => ({
  parts: [refusalCard(headline, faultOf(error))],
  unaskedChains: [],
});

export async function checkPack(task: RecordsTask): Promise<Answer> {
  const { files, settings, signal, progress } = task;
  let handover;
  let period;
  try {
    handover = await readHandover(files);
    period = periodFor(handover.claimed ?? { from: null, to: null }, typedPeriod());
  } catch (error) {
    return refusal(
      handover ? "No audit can be made of this period." : "No audit can be made of these files.",
      error,
    );
  }

  const onProgress = async ({ step, share }: AuditProgress): Promise<void> => {
    progress(`${STEPS[step]}: ${Math.floor(share * 20) * 5}%`);
    await breathe();
    signal.throwIfAborted();
  };
  const inspection = await inspectParts(handover, period, { ...settings, onProgress });
  return answerOf({ ...inspection, handover, period, settings, isOffline: task.blockHashes !== undefined });
}
