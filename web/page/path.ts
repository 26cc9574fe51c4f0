/** Draws the way from the record to its anchors, and how far along it the checks got. */
import { chainOf, formatTime } from "../src/chain/chains.js";
import { type Code, INVALID_CODES, type InvalidCode } from "../src/fault.js";
import type { Receipt } from "../src/receipt.js";
import type { AnchorCode, AnchorReport } from "../src/report.js";
import { pathSides } from "../src/tree.js";
import type { Check } from "./check.js";
import { type Child, el, plural, stop, svg, type Tone } from "./dom.js";
import { isFromAnotherLog } from "./failures.js";
import { isUnderOtherIds } from "./untimed.js";

type State = [Tone, string];

const HOLDS: State = ["good", "holds"];
const BROKEN: State = ["bad", "broken"];
const NOT_CHECKED: State = ["plain", "not checked"];
const MAX_ANCHORS = 20;

const ANCHOR_STATES: Record<AnchorCode, State> = {
  anchor_mismatch: BROKEN,
  not_final: ["wait", "not final yet"],
  untrusted_registry: ["plain", "not checked: unknown contract"],
  no_chain: NOT_CHECKED,
  chain_unreachable: ["plain", "not checked: no answer"],
};

/** Checks run in a fixed order, so the failing code tells which came before it and which never ran. */
function stateOf(code: Code | null, first: InvalidCode, last = first): State {
  const failed = INVALID_CODES.findIndex((invalid) => invalid === code);
  if (failed < 0 || failed > INVALID_CODES.indexOf(last)) return HOLDS;
  return failed < INVALID_CODES.indexOf(first) ? NOT_CHECKED : BROKEN;
}

function step([tone, state]: State, title: string, text: string, figure?: Child): HTMLElement {
  const heading = el("p", {}, el("strong", {}, title), " ", el("span", { class: "state" }, state));
  return stop(tone, heading, el("p", { class: "help" }, text), figure);
}

/** The inclusion path: at each join the hash of earlier entries comes from above, or of later ones from below. */
function pathFigure(index: number, size: number): Child {
  const sides = index < size ? pathSides(index, size) : [];
  if (sides.length === 0) return null;
  const pitch = 420 / (sides.length + 1);
  const joins = sides.flatMap((side, level) => {
    const x = 10 + pitch * (level + 1);
    const [fromX, fromY] = [x - Math.min(pitch * 0.6, 22), side === "left" ? 6 : 50];
    return [
      svg("path", { d: `M${fromX} ${fromY}L${x} 28` }),
      svg("circle", { cx: fromX, cy: fromY, r: 3.5 }),
      svg("circle", { class: "trail", cx: x, cy: 28, r: 1.8 }),
    ];
  });
  return el(
    "figure",
    {},
    svg(
      "svg",
      {
        viewBox: "0 0 440 56",
        role: "img",
        "aria-label": `A path of ${plural(sides.length, "step")} to the root`,
      },
      ...joins,
      svg("path", { class: "trail", d: "M10 28H430" }),
      svg("circle", { class: "trail", cx: 10, cy: 28, r: 5 }),
      svg("rect", { class: "trail", x: 424, y: 22, width: 12, height: 12, rx: 2 }),
    ),
    el(
      "figcaption",
      { class: "help" },
      el("span", {}, "This entry"),
      el("span", {}, "Root of the whole log"),
    ),
  );
}

function recordSteps({ report: { code, subject }, file }: Check): Child[] {
  const events = stateOf(code, "event_count_mismatch", "root_mismatch");
  switch (subject?.type) {
    case "stamp": {
      const state = file ? stateOf(code, "digest_mismatch") : NOT_CHECKED;
      return [
        step(state, "The file", "Its fingerprint must be the one in the receipt."),
        code === "stamp_not_bound" && step(BROKEN, "The stamp", "It must have been made for this log."),
      ];
    }
    case "run":
      return [
        step(
          events,
          "The events",
          "Each must follow the last, and together they must match the run's signed summary.",
        ),
      ];
    case "event":
      return [
        step(events, "The event", "It must lead to the run's signed summary, which reveals no other event."),
      ];
    default:
      return [];
  }
}

function anchorStep({ chain_id, size, time, code, via }: AnchorReport): HTMLElement {
  const says = code === null ? "The chain recorded" : "The receipt claims that the chain recorded";
  const own = `the root of the log's first ${plural(size, "entry", "entries")}`;
  const text = via
    ? `${says} a hub's root at ${formatTime(time)}. Entry ${via.index.toLocaleString("en")} of that hub is ${own}.`
    : `${says} ${own} at ${formatTime(time)}.`;
  const title = `${via ? "The hub's anchor" : "The anchor"} on ${chainOf(chain_id).name}`;
  return step(code ? ANCHOR_STATES[code] : HOLDS, title, text);
}

export function pathToAnchor(check: Check, { index, checkpoint, anchors, via }: Receipt): HTMLElement {
  const { code, anchors: findings } = check.report;
  const { size } = findings.find(({ verdict }) => verdict === "proven") ?? checkpoint;
  const why = isUnderOtherIds(check) ? "None is under an expected log id." : "The chain was not asked.";
  const unasked = anchors.length + via.length > 0 ? step(NOT_CHECKED, "The anchor", why) : null;
  const isOtherLog = isFromAnotherLog(check);
  const hidden = findings.length - MAX_ANCHORS;
  return el(
    "ol",
    { class: "rail" },
    ...recordSteps(check),
    isOtherLog && step(["bad", "another log"], "The log", "It must be the one that you expect."),
    step(
      isOtherLog ? NOT_CHECKED : stateOf(code, "signature_invalid"),
      "The log's signatures",
      "The keys that were in force must have signed.",
    ),
    step(
      stateOf(code, "inclusion_invalid"),
      `Entry ${index.toLocaleString("en")} in a log of ${size.toLocaleString("en")}`,
      "Joined with the fingerprints of earlier and later entries, it must give the log's root.",
      pathFigure(index, size),
    ),
    ...findings.slice(0, MAX_ANCHORS).map(anchorStep),
    hidden > 0 && stop("plain", el("p", { class: "help" }, `${plural(hidden, "more anchor")} not shown`)),
    findings.length === 0 &&
      (unasked ?? step(["wait", "none yet"], "The anchor", "The receipt names no anchor.")),
  );
}
