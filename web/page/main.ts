/**
 * Wires the form to the verifier, under two rules: an answer goes as soon as any of its inputs changes, and an
 * endpoint is asked only when the reader presses Check.
 */
import { answer } from "./answer.js";
import { showChosen } from "./chosen.js";
import { offerConsole } from "./console/console.js";
import { button, byId, el } from "./dom.js";
import { unopened } from "./failures.js";
import { BadSetting, readForm, showModeInputs } from "./form.js";
import { nextSteps, offerInputs } from "./offers.js";
import { isPack } from "./pack/pack.js";
import { showPeriodFields } from "./pack/period-fields.js";
import { fromDrop, fromPicker, MAX_FILES, merged, TooManyFiles } from "./picked.js";
import { Unopened } from "./reading.js";
import { verdictCard } from "./result.js";
import type { Picked } from "./task.js";
import { unchecked, type Wording } from "./wording.js";

const form = byId("form", HTMLFormElement);
const pickers = [byId("files", HTMLInputElement), byId("folder", HTMLInputElement)];
const status = byId("status", HTMLElement);
const result = byId("result", HTMLElement);
const introduction = [...result.children];
const outdated = [
  el("p", {}, "You have changed something, so there is no answer now. Press Check when you are ready."),
  button("Check again", () => {
    form.requestSubmit();
  }),
];
const partialNote = el(
  "p",
  { class: "help" },
  "This browser hides some files of a dropped folder, such as shortcuts and those with unusual names. ",
  "To be sure of the total, use “Choose a folder”.",
);

let chosen: Picked[] = [];
let running = new AbortController();
/** Settles once all that was chosen so far is in `chosen`. */
let adding = Promise.resolve();

/** Clears the way for something new: no earlier verdict stays on show, or arrives late. */
function begin(message: string, ...shown: Element[]): AbortSignal {
  running.abort();
  running = new AbortController();
  status.textContent = message;
  result.replaceChildren(...shown);
  for (const field of form.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
  return running.signal;
}

/** Shows an answer, with `actions` right below its verdict. */
function present(parts: HTMLElement[], actions: HTMLElement[]): void {
  status.textContent = "";
  result.replaceChildren(...parts);
  const verdict = byId("verdict", HTMLElement);
  if (actions.length > 0) verdict.after(el("div", { class: "next screen-only" }, ...actions));
  verdict.focus();
}

function failureOf(error: unknown): Wording {
  if (error instanceof BadSetting) return unchecked([error.message], [error.advice]);
  if (error instanceof Unopened) return unopened(error.file);
  if (error instanceof TooManyFiles) {
    const limit = `The page takes up to ${MAX_FILES.toLocaleString("en")} at once. None of these was added.`;
    return unchecked(["That is too many files."], [limit]);
  }
  if (error instanceof DOMException) {
    const advice = "It may have been moved, changed or deleted. Choose it again.";
    return unchecked(["The browser could not open a file or folder."], [advice]);
  }
  return unchecked(["The page met an error of its own."], ["That says nothing about the record."]);
}

function showFailure(error: unknown): void {
  const actions = [];
  if (error instanceof BadSetting) {
    const field = byId(error.id, HTMLElement);
    field.ariaInvalid = "true";
    field.closest("details")?.setAttribute("open", "");
    actions.push(
      button("Go to that setting", () => {
        field.focus();
      }),
    );
  }
  present([verdictCard(failureOf(error))], actions);
}

async function run(mayAsk: boolean, signal: AbortSignal): Promise<void> {
  await adding;
  if (signal.aborted) return;
  if (chosen.length === 0) {
    offerInputs({});
    begin(mayAsk ? "Choose a receipt or a run file first." : "", ...introduction);
    return;
  }
  const print = button("Print or save as PDF", () => {
    window.print();
  });
  const progress = (text: string): void => {
    if (!signal.aborted && status.textContent !== text) status.textContent = text;
  };
  const actions: HTMLElement[] = [];
  // An audit knows which files there must be, and says so itself if one is missing.
  const isPartial = !isPack(chosen) && chosen.some(({ mayLackSiblings }) => mayLackSiblings);
  const show = (parts: HTMLElement[]): void => {
    if (signal.aborted) return;
    present(parts, actions);
    if (isPartial) byId("verdict", HTMLElement).append(partialNote);
  };
  try {
    const done = await answer({ files: chosen, ...readForm(mayAsk), signal, progress, show });
    signal.throwIfAborted();
    offerInputs(done);
    actions.push(...nextSteps(done, mayAsk), ...(done.parts.length > 1 ? [print] : []));
    show(done.parts);
  } catch (error) {
    if (running.signal === signal) showFailure(error);
  }
}

function setChosen(files: Picked[]): void {
  chosen = files;
  showPeriodFields(isPack(files));
  showChosen(files, (left) => {
    pickers[0]?.focus();
    change(() => left);
  });
}

/** Changes the chosen files, after any earlier change, and checks all that needs no endpoint. */
function change(next: () => Picked[] | Promise<Picked[]>): void {
  if (byId("checker", HTMLElement).hidden) location.hash = "#check";
  const signal = begin("Reading…");
  adding = adding.then(next).then(setChosen, (error: unknown) => {
    begin("");
    showFailure(error);
  });
  void run(false, signal);
}

for (const picker of pickers) {
  picker.addEventListener("change", () => {
    const added = fromPicker(picker.files);
    picker.value = ""; // Choosing the same file again must count as a change.
    if (added.length > 0) change(() => merged(chosen, added));
  });
}
for (const type of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    const added = fromDrop(event.dataTransfer);
    change(async () => merged(chosen, await added));
  });
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  void run(true, begin("Checking…"));
});
form.addEventListener("input", ({ target }) => {
  if (pickers.some((picker) => picker === target)) return;
  showModeInputs();
  if (introduction[0]?.isConnected) return;
  begin("", ...outdated);
});
showModeInputs();
offerInputs({});
byId("served", HTMLElement).hidden = location.protocol === "file:";
void offerConsole((files) => {
  change(() => files.map((file) => ({ path: file.name, file })));
});
