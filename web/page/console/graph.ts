/**
 * Draws how one thing led to another, always from top to bottom.
 *
 * The boxes are ordinary links, laid over one picture of the arrows. A large graph starts folded.
 */
import { visible } from "../../src/fault.js";
import { button, el, foreign, plural, svg } from "../dom.js";
import { help, link, type Query } from "./parts.js";
import { layOut, type Placed } from "./tree-layout.js";

/** At first: the most boxes, and the most that one box leads to. */
const FIRST_BOXES = 40;
const FIRST_BRANCHES = 4;
const FIRST_BRANCHES_ON_PHONE = 3;
/** How many more branches each request unfolds. */
const MORE_BRANCHES = 10;
/** A box's share of its row's height, as console.css has it. The rest is for the arrows. */
const BOX_HEIGHT = 0.7;
const MAX_NAME_CHARS = 36;

export interface GraphNode {
  kind: "read" | "run" | "commit";
  /** What it is to the node that it branches from. */
  caption: string;
  name: string;
  address: [view: string, query: Query];
  /** Whether its tie to that node is only a token's claim. */
  isClaim?: boolean;
  branches: GraphNode[];
}

/** Stands for the branches of a node that are not drawn yet. */
interface Folded {
  kind: "folded";
  of: GraphNode;
  count: number;
}

type Box = Placed<GraphNode | Folded>;

/** Where the root stands: it is the cause of the rest, or their result. */
export type Root = "top" | "bottom";

/** How many branches of each node are drawn at first. Those nearest the root go first. */
function firstUnfolded(root: GraphNode): Map<GraphNode, number> {
  const unfolded = new Map<GraphNode, number>();
  const most = matchMedia("(max-width: 30rem)").matches ? FIRST_BRANCHES_ON_PHONE : FIRST_BRANCHES;
  const drawn = [root];
  for (const node of drawn) {
    // A box for "1 more" would take the room of that one.
    const wanted = node.branches.length <= most ? node.branches.length : most - 1;
    const branches = node.branches.slice(0, Math.min(wanted, FIRST_BOXES - drawn.length));
    unfolded.set(node, branches.length);
    drawn.push(...branches);
  }
  return unfolded;
}

/** The end of a path says most, and the start of a commit's name. */
function shortName({ kind, name }: GraphNode): string {
  if (kind === "commit") return name.slice(0, 10);
  const characters = Array.from(kind === "read" ? name.replace(/^https?:\/\//, "") : name);
  if (characters.length <= MAX_NAME_CHARS) return characters.join("");
  const half = MAX_NAME_CHARS / 2;
  return `${characters.slice(0, half - 4).join("")}…${characters.slice(-half).join("")}`;
}

function nodeLink(node: GraphNode): HTMLElement {
  const caption = node.isClaim ? `${node.caption} (claim)` : node.caption;
  const made = link(...node.address, el("small", {}, caption), " ", foreign(shortName(node)));
  made.title = visible(node.name.slice(0, 500));
  return made;
}

function arrows(boxes: Box[], rowOf: (box: Box) => number, columns: number, rows: number): SVGElement {
  const lines = boxes.flatMap((box) => {
    if (!box.parent) return [];
    const [upper, lower] = rowOf(box) < rowOf(box.parent) ? [box, box.parent] : [box.parent, box];
    const top = rowOf(upper) + BOX_HEIGHT;
    const turn = top + (1 - BOX_HEIGHT) * 0.4;
    const d = `M${upper.column + 0.5} ${top}V${turn}H${lower.column + 0.5}V${rowOf(lower)}`;
    const isClaim = box.item.kind !== "folded" && box.item.isClaim;
    return [svg("path", isClaim ? { d, class: "claim" } : { d })];
  });
  const frame = { viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", frame, ...lines);
}

/** The box that an arrow key leads to: along a line, or to the side in the same row. */
function neighbour(box: Box, key: string, boxes: Box[], root: Root): Box | null | undefined {
  const row = boxes.filter(({ depth }) => depth === box.depth);
  if (key === "ArrowLeft") return row[row.indexOf(box) - 1];
  if (key === "ArrowRight") return row[row.indexOf(box) + 1];
  return (key === "ArrowUp") === (root === "top") ? box.parent : box.children[0];
}

export function graph(label: string, start: GraphNode, root: Root): HTMLElement {
  const unfolded = firstUnfolded(start);
  const canvas = el("div", { class: "canvas" });
  const frame = el("div", { class: "frame" }, canvas);
  let elements = new Map<GraphNode | Folded, HTMLElement>();
  let inView = start;

  const branchesOf = (item: GraphNode | Folded): (GraphNode | Folded)[] => {
    if (item.kind === "folded") return [];
    const shown = item.branches.slice(0, unfolded.get(item) ?? 0);
    const count = item.branches.length - shown.length;
    return count > 0 ? [...shown, { kind: "folded", of: item, count }] : shown;
  };

  const unfoldButton = ({ of, count }: Folded): HTMLElement => {
    const unfold = (): void => {
      const shown = unfolded.get(of) ?? 0;
      const added = of.branches.slice(shown, shown + MORE_BRANCHES);
      unfolded.set(of, shown + added.length);
      for (const branch of added) unfolded.set(branch, Math.min(branch.branches.length, 1));
      draw();
      elements.get(added[0] ?? of)?.focus();
    };
    return button(`${plural(count, "more", "more")}…`, unfold, { class: "" });
  };

  function draw(): void {
    const boxes = layOut<GraphNode | Folded>(start, branchesOf);
    const columns = Math.max(...boxes.map(({ column }) => column)) + 1;
    const rows = Math.max(...boxes.map(({ depth }) => depth)) + 1;
    const rowOf = ({ depth }: Box): number => (root === "top" ? depth : rows - 1 - depth);
    const cell = (box: Box): HTMLElement => {
      const { item } = box;
      const element = item.kind === "folded" ? unfoldButton(item) : nodeLink(item);
      elements.set(item, element);
      element.addEventListener("focus", () => (inView = item.kind === "folded" ? item.of : item));
      element.addEventListener("keydown", (event) => {
        // With Alt, an arrow key is the browser's Back or Forward.
        if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
        event.preventDefault();
        const next = neighbour(box, event.key, boxes, root);
        if (next) elements.get(next.item)?.focus();
      });
      const made = el("div", { class: "box", "data-kind": item.kind }, element);
      made.classList.toggle("reached", root === "top" ? box.parent !== null : box.children.length > 0);
      made.classList.toggle("asked", box.parent === null);
      made.style.setProperty("--column", String(box.column));
      made.style.setProperty("--row", String(rowOf(box)));
      return made;
    };
    elements = new Map();
    canvas.style.setProperty("--columns", String(columns));
    canvas.style.setProperty("--rows", String(rows));
    canvas.replaceChildren(arrows(boxes, rowOf, columns, rows), ...boxes.map(cell));
  }

  draw();
  // A graph that is wider than its frame opens on the box that was asked about, or the one last used.
  new ResizeObserver(() => {
    const box = elements.get(inView)?.parentElement;
    if (box) frame.scrollLeft = box.offsetLeft + (box.offsetWidth - frame.clientWidth) / 2;
  }).observe(frame);
  const hint = help("Each box is a link. Arrow keys move between them, and a wide graph scrolls sideways.");
  hint.classList.add("screen-only");
  return el("div", { class: "graph", role: "group", "aria-label": label }, frame, hint);
}
