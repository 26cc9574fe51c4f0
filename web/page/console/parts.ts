/** What the console's views are built from. A view's address is `#VIEW?NAME=VALUE`. */
import { ClientError } from "../../src/index.js";
import { button, type Child, el, foreign, plural, sentence } from "../dom.js";

const LIST_STEP = 50;

export type Query = Record<string, string>;

/** What a view may do. It never sees the token. */
export interface Session {
  get: <Reply>(path: string, query?: Query) => Promise<Reply>;
  file: (path: string, query: Query, name: string) => Promise<File>;
  /** Hands a file to the verifier. */
  check: (evidence: File) => void;
}

/** A view shows `head` at once, and what `load` gives when the node has answered. */
export type View = (query: Query, session: Session) => { head: Child[]; load?: () => Promise<Child[]> };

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

export function problem(error: unknown): HTMLElement {
  const text = error instanceof ClientError ? error.message : "the page could not make sense of the reply";
  return el("p", { class: "notice", "data-tone": "bad", role: "alert" }, foreign(sentence(text), 600));
}

/** Builds its items a few at a time, since a run can have read a million files. */
export function list<Item>(
  items: Item[],
  row: (item: Item) => HTMLElement,
  holder: HTMLElement = el("ul", { class: "rows" }),
): HTMLElement {
  if (items.length === 0) return help("None recorded.");
  const extend = (): HTMLElement[] => {
    const rows = items.slice(holder.children.length, holder.children.length + LIST_STEP).map(row);
    holder.append(...rows);
    const left = items.length - holder.children.length;
    more.textContent = `Show more (${plural(left, "item")} left)`;
    more.hidden = left === 0;
    return rows;
  };
  const more = button("", () => {
    const [first] = extend();
    first?.setAttribute("tabindex", "-1");
    first?.focus();
  });
  extend();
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

/** A form whose answer is a view, so that Back and Forward work. */
export function question(view: string, verb: string, ...fields: HTMLElement[]): HTMLElement {
  const form = el(
    "form",
    { class: "question screen-only" },
    ...fields,
    el("button", { class: "primary" }, verb),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const address = withQuery(`#${view}`, Object.fromEntries(new FormData(form)) as Query);
    if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = address;
  });
  return form;
}
