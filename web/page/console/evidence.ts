/** Fetches a receipt or a run file, to save it or to verify it. */
import { runPath } from "../../src/client/connection.js";
import { button, el } from "../dom.js";
import { problem, type Session } from "./parts.js";

/** How long the browser gets to start reading a download. */
const DOWNLOAD_MS = 60_000;

function save(file: File): void {
  const href = URL.createObjectURL(file);
  el("a", { href, download: file.name }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, DOWNLOAD_MS);
}

/** Buttons for the run's file or, given `seq`, for that event's receipt. */
export function evidenceButtons(
  session: Session,
  { run, seq }: { run: string; seq?: number },
  salts?: HTMLInputElement,
): HTMLElement {
  const [what, route, name] =
    seq === undefined
      ? ["run file", "/file", `${run}.peak.jsonl`]
      : ["receipt", `/events/${seq}/receipt`, `${run}-${seq}.peak.json`];
  const note = el("span", { class: "help", role: "status" });
  let busy = false;
  const take = async (use: (file: File) => void): Promise<void> => {
    if (busy) return;
    busy = true;
    note.textContent = "Fetching…";
    try {
      use(await session.file(runPath(run, route), { disclose: String(salts?.checked ?? false) }, name));
      note.replaceChildren();
    } catch (error) {
      note.replaceChildren(problem(error));
    }
    busy = false;
  };
  const offer = (label: string, use: (file: File) => void): HTMLElement =>
    button(
      label,
      () => void take(use),
      seq === undefined ? {} : { "aria-label": `${label} of event ${seq}` },
    );
  return el(
    "div",
    { class: "actions" },
    offer(`Check the ${what}`, session.check),
    offer(`Download the ${what}`, save),
    note,
  );
}
