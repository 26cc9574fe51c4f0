/** Builds elements from text and other elements. Nothing here, or anywhere in the page, parses markup. */
import { visible } from "../src/fault.js";

export type Child = Node | string | false | null | undefined;
export type Tone = "good" | "bad" | "wait" | "plain";
type Attributes = Record<string, string | number>;

function fill<Made extends Element>(element: Made, attributes: Attributes, children: Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no #${id}`);
  return element;
}

/** Text from a file. It cannot reorder the words around it, hide characters or run on for pages. */
export function foreign(text: string, limit = 240): HTMLElement {
  const rest = text.length - limit;
  return el("bdi", {}, visible(text.slice(0, limit)), rest > 0 && `… (${plural(rest, "more character")})`);
}

export const code = (text: string): HTMLElement => el("code", {}, text);

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : nouns}`;

export const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const made = el("button", { type: "button", class: "screen-only", ...attributes }, label);
  made.addEventListener("click", onClick);
  return made;
}

export function section(id: string, title: string, ...children: Child[]): HTMLElement {
  return el("section", { id }, el("h3", {}, title), ...children);
}

/** A list of terms and values. A row without a value is left out. */
export function facts(rows: [term: Child, value: Child][]): HTMLElement {
  return el(
    "dl",
    {},
    ...rows.flatMap(([term, value]) => (value ? [el("dt", {}, term), el("dd", {}, value)] : [])),
  );
}

const MARKS: Record<Tone, string> = {
  good: "M6 10.5l2.7 2.7L14 7.5",
  bad: "M7 7l6 6M13 7l-6 6",
  wait: "M10 5.5V10l3 2",
  plain: "M9.5 10h1",
};

/** One stop on an `ol.rail`. Its words must say what its tone shows. */
export function stop(tone: Tone, ...children: Child[]): HTMLLIElement {
  const mark = svg(
    "svg",
    { class: "mark", viewBox: "0 0 20 20", "aria-hidden": "true" },
    svg("circle", { cx: 10, cy: 10, r: 9 }),
    svg("path", { d: MARKS[tone] }),
  );
  return el("li", { "data-tone": tone }, mark, el("div", {}, ...children));
}
