/** Wires the form to the verifier. */
import { visible } from "../src/fault.js";
import { check } from "./check.js";
import { choose, type Chosen } from "./chosen.js";
import { offerConsole } from "./console/console.js";
import { button, byId, el, foreign } from "./dom.js";
import { clearOffers, offerContent, readOptions, showModeInputs, suggestEndpoints } from "./form.js";
import { resultOf, verdictCard } from "./result.js";

const picker = byId("files", HTMLInputElement);
const status = byId("status", HTMLElement);
const result = byId("result", HTMLElement);
const introduction = [...result.children];

let chosen: Chosen = {};
let running = new AbortController();

/** Clears the way for something new: no earlier verdict stays on show, or arrives late. */
function begin(message: string, ...shown: Element[]): AbortSignal {
  running.abort();
  running = new AbortController();
  status.textContent = message;
  result.replaceChildren(...shown);
  return running.signal;
}

function failure(error: unknown): HTMLElement {
  const advice =
    error instanceof DOMException
      ? "A file could not be read: it may be a folder, or have moved or changed. Choose it again."
      : "The page met an error of its own. That says nothing about the record.";
  return verdictCard({
    tone: "plain",
    label: "Not checked",
    headline: ["The check could not be made."],
    paragraphs: [[advice]],
  });
}

async function run(): Promise<void> {
  const { evidence, file } = chosen;
  if (!evidence) {
    begin(file ? "Now add this file's receipt." : "Choose a receipt or a run file first.", ...introduction);
    return;
  }
  const signal = begin("Checking…");
  const progress = (reading: File, share: number): void => {
    const text = share < 1 ? `Reading ${visible(reading.name)}: ${Math.floor(share * 20) * 5}%` : "Checking…";
    if (!signal.aborted && status.textContent !== text) status.textContent = text;
  };
  try {
    const done = await check({ evidence, file, options: readOptions() }, signal, progress);
    signal.throwIfAborted();
    begin("", ...resultOf(done));
    suggestEndpoints(done);
    offerContent(done);
  } catch (error) {
    if (signal.aborted) return;
    begin("", failure(error));
  }
  byId("verdict", HTMLElement).focus();
}

function setChosen(next: Chosen): void {
  if (next.evidence !== chosen.evidence) clearOffers();
  chosen = next;
  const row = (role: keyof Chosen, caption: string): HTMLElement[] => {
    const file = chosen[role];
    if (!file) return [];
    const remove = (): void => {
      picker.focus();
      setChosen({ ...chosen, [role]: undefined });
    };
    const name = el("span", {}, el("span", { class: "help" }, caption), foreign(file.name));
    return [
      el("li", {}, name, button("Remove", remove, { "aria-label": `Remove the ${caption.toLowerCase()}` })),
    ];
  };
  byId("chosen", HTMLElement).replaceChildren(
    ...row("file", "File"),
    ...row("evidence", "Receipt or run file"),
  );
  void run();
}

let adding = Promise.resolve();

function add(list: FileList | null | undefined): void {
  const files = [...(list ?? [])];
  if (files.length === 0) return;
  if (byId("checker", HTMLElement).hidden) location.hash = "#check";
  begin("Reading…");
  adding = adding.then(async () => {
    const next = await choose(chosen, files);
    if (next) setChosen(next);
    else begin("Choose one record at a time: a file and its receipt, or one run file.", ...introduction);
  });
}

picker.addEventListener("change", () => {
  add(picker.files);
  picker.value = ""; // Choosing the same file again must count as a change.
});
for (const type of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}
byId("form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  void run();
});
byId("content", HTMLElement).addEventListener("change", () => void run());
byId("mode", HTMLSelectElement).addEventListener("change", showModeInputs);
showModeInputs();
byId("served", HTMLElement).hidden = location.protocol === "file:";
void offerConsole((evidence) => {
  setChosen({ evidence });
});
