/** The console: holds the token, and shows the view that the address names. */
import { ClientError } from "../../src/index.js";
import { button, byId, type Child, el } from "../dom.js";
import { anchoringView } from "./anchoring.js";
import { explainView } from "./explain.js";
import { influencedView } from "./influenced.js";
import { askHealth, NodeLink } from "./node.js";
import { ASK_AGAIN, present, type Session, type View } from "./parts.js";
import { currentKey, forgetPlaces, keepPlace, takePlace } from "./places.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { stampsView } from "./stamps.js";
import { markAnchoring, markFor, nameView, selectTab } from "./tabs.js";
import { hasCode, problem } from "./trouble.js";
import { StatusWatch } from "./watch.js";
import { clockTime } from "./words.js";

const VIEWS = new Map<string, View>([
  ["runs", runsView],
  ["run", runView],
  ["stamps", stampsView],
  ["explain", explainView],
  ["influenced", influencedView],
  ["anchoring", anchoringView],
]);

const holder = byId("view", HTMLElement);
const token = byId("token", HTMLInputElement);
const refusal = byId("refusal", HTMLElement);
const waiting = byId("asking", HTMLElement);

let signedIn: { node: NodeLink; watch: StatusWatch; ended: AbortController } | null = null;
let handToVerifier: (files: File[]) => void;
let leaving = new AbortController();
/** The view on show, once it is whole and worth coming back to. */
let shown: { key: number; address: string; content: HTMLElement } | null = null;

function addressed(): { name: string; view: View | undefined; search: string } {
  const [, name = "", search = ""] = /^#(\w+)(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { name, view: VIEWS.get(name), search };
}

function check(files: File[]): void {
  history.pushState(null, "", "#check");
  void show();
  handToVerifier(files);
}

function showAfresh(): void {
  shown = null;
  void show();
}

function leave(): void {
  if (shown) keepPlace(shown.key, { ...shown, scroll: scrollY, focus: document.activeElement });
  shown = null;
  leaving.abort();
  leaving = new AbortController();
  holder.replaceChildren();
  waiting.textContent = "";
}

/** Shows the parts of the page that belong to the address. */
function arrange(name: string, isConsole: boolean): void {
  selectTab(isConsole ? `#${name === "run" ? "runs" : name}` : "#check");
  // A view is put back only after the browser would have scrolled, so the console does that itself.
  history.scrollRestoration = isConsole ? "manual" : "auto";
  byId("checker", HTMLElement).hidden = isConsole;
  byId("console", HTMLElement).hidden = !isConsole;
  byId("sign-in", HTMLElement).hidden = Boolean(signedIn);
  for (const id of ["signed-in", "forget"]) byId(id, HTMLElement).hidden = !signedIn;
}

async function show(): Promise<void> {
  leave();
  const { name, view, search } = addressed();
  arrange(name, Boolean(view));
  if (!view) return;
  if (!signedIn) {
    token.focus();
    return;
  }
  const key = currentKey();
  const address = location.hash;
  const place = takePlace(key);
  if (place) {
    shown = { key, address, content: place.content };
    holder.append(place.content);
    nameView(place.content);
    if (place.focus instanceof HTMLElement) place.focus.focus({ preventScroll: true });
    scrollTo(0, place.scroll);
    return;
  }

  const { node, watch } = signedIn;
  const { signal: left } = leaving;
  // A view that has loaded may be come back to, so what it still fetches is not cancelled.
  const unwanted = new AbortController();
  const session: Session = {
    get: (path, query = {}) => node.get(path, query, unwanted.signal),
    file: (path, query, fileName) => node.file(path, query, fileName),
    check,
    watch,
    left,
  };
  const { head, load, isLive } = view(Object.fromEntries(new URLSearchParams(search)), session);
  const asOf = el("p", { class: "help as-of" });
  const content = el("div", {}, asOf, ...head);
  holder.append(content);
  nameView(content);
  scrollTo(0, 0);
  content.querySelector("h2")?.focus({ preventScroll: true });
  if (!load) return;

  const cancel = (): void => {
    unwanted.abort();
  };
  left.addEventListener("abort", cancel);
  waiting.textContent = "Asking the node…";
  const loaded = await load().then(
    (body): { body: Child[]; isKept: boolean } => ({ body, isKept: !isLive }),
    (error: unknown) => ({ body: [problem(error, showAfresh)], isKept: false }),
  );
  left.removeEventListener("abort", cancel);
  if (left.aborted) return;
  waiting.textContent = "";
  content.append(...present(loaded.body));
  asOf.append(button("Refresh", showAfresh, { class: "quiet screen-only" }));
  if (loaded.isKept) {
    asOf.prepend(`As of ${clockTime(Date.now() / 1000)}. `);
    shown = { key, address, content };
  }
  const wanted = content.querySelector<HTMLElement>("[data-wanted]");
  wanted?.focus({ preventScroll: true });
  wanted?.scrollIntoView();
}

function signOut(why: unknown): void {
  if (!signedIn) return;
  signedIn.ended.abort();
  signedIn = null;
  shown = null;
  forgetPlaces();
  markAnchoring("");
  refusal.replaceChildren(problem(why));
  void show();
}

async function signIn(): Promise<void> {
  refusal.replaceChildren(el("p", { class: "help", role: "status" }, "Asking the node…"));
  try {
    const node: NodeLink = new NodeLink(token.value, (error) => {
      if (signedIn?.node === node) signOut(error);
    });
    await node.getQuickly("/v1/runs?limit=1").catch((error: unknown) => {
      // Such a node has accepted the token, and Anchoring can say why it shows no runs.
      if (!hasCode(error, "log_behind")) throw error;
    });
    signedIn?.ended.abort();
    const ended = new AbortController();
    const watch = new StatusWatch(node, ended.signal);
    watch.listen(() => {
      markAnchoring(markFor(watch));
    }, ended.signal);
    signedIn = { node, watch, ended };
    token.value = "";
    refusal.replaceChildren();
  } catch (error) {
    refusal.replaceChildren(problem(error));
    // If the node was at fault, the reader need not find the token again.
    if (["unauthorized", "forbidden", "bad_token"].some((code) => hasCode(error, code))) token.value = "";
  }
  await show();
}

/** Whether a node served this page, even one that is in trouble now. A static host has no such route. */
async function isServedByNode(): Promise<boolean> {
  if (!/^https?:$/.test(location.protocol)) return false;
  try {
    if ((await askHealth()) === false) markAnchoring("Alarm");
    return true;
  } catch (error) {
    refusal.replaceChildren(problem(error));
    const status = error instanceof ClientError ? error.status : null;
    if (status === 404) return false;
    return hasCode(error, "node_hung") || (status ?? 0) >= 500 || Boolean(addressed().view);
  }
}

/** Offers the console, if a node served this page. `verify` is given the files that are to be checked. */
export async function offerConsole(verify: (files: File[]) => void): Promise<void> {
  if (!(await isServedByNode())) return;
  handToVerifier = verify;
  byId("sign-in", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    void signIn();
  });
  // Loading the page again also drops whatever was fetched with the token.
  byId("forget", HTMLElement).addEventListener("click", () => {
    location.reload();
  });
  // A link to the address on show changes nothing by itself.
  for (const id of ["tabs", "view"]) {
    byId(id, HTMLElement).addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("a")?.hash === location.hash) showAfresh();
    });
  }
  holder.addEventListener(ASK_AGAIN, showAfresh);
  addEventListener("hashchange", () => void show());
  byId("tabs", HTMLElement).hidden = false;
  await show();
}
