/** What the console's views are built from. A view's address is `#VIEW?NAME=VALUE`. */
import { visible } from "../../src/fault.js";
import { button, type Child, el, foreign, plural, type Tone } from "../dom.js";
import type { StatusWatch } from "./watch.js";

const LIST_STEP = 50;

export type Query = Record<string, string>;

/** What a view may do. It never sees the token. */
export interface Session {
  get: <Reply>(path: string, query?: Query) => Promise<Reply>;
  file: (path: string, query: Query, name: string) => Promise<File>;
  /** Hands files to the verifier. */
  check: (files: File[]) => void;
  watch: StatusWatch;
  /** Aborted when the reader leaves the view. */
  left: AbortSignal;
}

/**
 * A view shows `head` at once, and what `load` gives when the node has answered. The reader is then taken to the
 * element with `data-wanted`, if there is one. A view that `isLive` keeps itself up to date.
 */
export type View = (
  query: Query,
  session: Session,
) => { head: Child[]; load?: () => Promise<Child[]>; isLive?: boolean };

/** The event by which a form asks for the address that is on show already. */
export const ASK_AGAIN = "ask-again";

export const present = (children: Child[]): (Node | string)[] =>
  children.flatMap((child) => (child ? [child] : []));

export function withQuery(path: string, query: Query): string {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return given.size > 0 ? `${path}?${given.toString()}` : path;
}

export const title = (...words: Child[]): HTMLElement => el("h2", { tabindex: -1 }, ...words);
export const help = (...words: Child[]): HTMLElement => el("p", { class: "help" }, ...words);
export const optional = (text: string | null): Child => text && foreign(text);

export const link = (view: string, query: Query, ...words: Child[]): HTMLElement =>
  el("a", { href: withQuery(`#${view}`, query) }, ...words);

export const runLink = (id: string | null): Child => id && link("run", { id }, foreign(id));

export const eventLink = (id: string, seq: number): HTMLElement =>
  link("run", { id, seq: String(seq) }, `event ${seq} of `, foreign(id));

export const badge = (tone: Tone, words: string): HTMLElement =>
  el("span", { class: "badge", "data-tone": tone }, words);

/** Marks a link that rests on the word of a token which may not write to its target. */
export function claim(token: string | null): Child {
  return token !== null && el("strong", {}, " (only a claim by ", foreign(token), ")");
}

/** The parts that are present, with `separator` between them. */
export const joined = (parts: Child[], separator = " · "): Child[] =>
  present(parts).flatMap((part, at) => (at > 0 ? [separator, part] : [part]));

/** Builds its items a few at a time, since a run can have read a million files. */
export function list<Item>(
  items: Item[],
  row: (item: Item) => HTMLElement,
  holder: HTMLElement = el("ul", { class: "rows" }),
  firstStep = LIST_STEP,
): HTMLElement {
  if (items.length === 0) return help("None recorded.");
  const extend = (step: number): HTMLElement[] => {
    const rows = items.slice(holder.children.length, holder.children.length + step).map(row);
    holder.append(...rows);
    const left = items.length - holder.children.length;
    more.textContent = `Show more (${plural(left, "item")} left)`;
    more.hidden = left === 0;
    return rows;
  };
  const more = button("", () => {
    const [first] = extend(LIST_STEP);
    first?.setAttribute("tabindex", "-1");
    first?.focus();
  });
  extend(firstStep);
  return el("div", {}, holder, more);
}

export function field(label: string, control: HTMLInputElement | HTMLSelectElement): HTMLElement {
  if (control.type === "checkbox") return el("label", { class: "tick" }, control, label);
  control.id = `ask-${control.name}`;
  return el("div", {}, el("label", { for: control.id }, label), control);
}

export const input = (name: string, query: Query, type = "text"): HTMLInputElement =>
  el("input", {
    name,
    type,
    value: query[name] ?? "",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });

export const hidden = (name: string, value: string): HTMLElement =>
  el("input", { type: "hidden", name, value });

/** A list to choose from. A value in the address that it lacks is added, so that no filter is at work unseen. */
export function choice(
  name: string,
  query: Query,
  options: [value: string, label: string][],
): HTMLSelectElement {
  const chosen = query[name] ?? "";
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen] as const];
  const option = ([value, label]: readonly [string, string]): HTMLElement =>
    el("option", value === chosen ? { value, selected: "" } : { value }, visible(label));
  return el("select", { name }, ...all.map(option));
}

/** A form whose answer is a view, so that Back and Forward work. */
export function question(view: string, verb: string, ...fields: Child[]): HTMLElement {
  const form = el(
    "form",
    { class: "question screen-only" },
    ...fields,
    el("button", { class: "primary" }, verb),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const address = withQuery(`#${view}`, Object.fromEntries(new FormData(form)) as Query);
    if (address === location.hash) {
      form.dispatchEvent(new Event(ASK_AGAIN, { bubbles: true }));
    } else {
      // Back returns to this very form, which must then show the question that its view answers.
      form.reset();
      location.hash = address;
    }
  });
  return form;
}
