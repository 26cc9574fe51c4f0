/** Fetches a receipt or a run file, to save it or to verify it. */
import { runPath } from "../../src/client/connection.js";
import { button, el } from "../dom.js";
import { field, type Session } from "./parts.js";
import { problem } from "./trouble.js";

/** How long the browser gets to start reading a download. */
const DOWNLOAD_MS = 60_000;

export interface Evidence {
  what: "receipt" | "run file";
  /** What it is the evidence of, to tell its buttons from others on the page. */
  of?: string;
  path: string;
  fileName: string;
  /** Whether the reader may ask for salts with it. */
  hasSalts: boolean;
  /** The stamped file, if the reader has chosen it. It is checked together with its receipt. */
  stampedFile?: File | undefined;
}

export const runFile = (run: string): Evidence => ({
  what: "run file",
  path: runPath(run, "/file"),
  fileName: `${run}.peak.jsonl`,
  hasSalts: true,
});

export const eventReceipt = (run: string, seq: number, hasSalts: boolean): Evidence => ({
  what: "receipt",
  of: `event ${seq}`,
  path: runPath(run, `/events/${seq}/receipt`),
  fileName: `${run}-${seq}.peak.json`,
  hasSalts,
});

function save(file: File): void {
  const href = URL.createObjectURL(file);
  el("a", { href, download: file.name }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, DOWNLOAD_MS);
}

export function evidenceButtons(
  session: Session,
  { what, of, path, fileName, hasSalts, stampedFile }: Evidence,
): HTMLElement {
  const salts = el("input", { type: "checkbox" });
  const note = el("div", { class: "help", role: "status" });
  let busy = false;
  const take = async (use: (file: File) => void): Promise<void> => {
    if (busy) return;
    busy = true;
    note.textContent = "Fetching…";
    try {
      use(await session.file(path, salts.checked ? { disclose: "true" } : {}, fileName));
      note.replaceChildren();
    } catch (error) {
      note.replaceChildren(problem(error));
    }
    busy = false;
  };
  const check = (file: File): void => {
    session.check(stampedFile ? [stampedFile, file] : [file]);
  };
  const offer = (label: string, use: (file: File) => void): HTMLElement =>
    button(label, () => void take(use), of ? { "aria-label": `${label} of ${of}` } : {});
  return el(
    "div",
    { class: "actions screen-only" },
    offer(`Check the ${what}`, check),
    offer(`Download the ${what}`, save),
    hasSalts && field("Include the salts: whoever has them can check private content, or guess at it", salts),
    note,
  );
}
