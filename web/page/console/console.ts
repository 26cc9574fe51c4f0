/** The console: holds the token, and shows the view that the address names. */
import { Connection } from "../../src/client/connection.js";
import { ClientError } from "../../src/index.js";
import { byId, type Child } from "../dom.js";
import { anchoringView } from "./anchoring.js";
import { explainView, influencedView } from "./causes.js";
import { problem, type Query, type Session, type View, withQuery } from "./parts.js";
import { runsView, runView } from "./runs.js";

const VIEWS = new Map<string, View>([
  ["runs", runsView],
  ["run", runView],
  ["explain", explainView],
  ["influenced", influencedView],
  ["anchoring", anchoringView],
]);

/** The page's own folder, so that a proxy may put the node under a prefix. Nothing else gets the token. */
const home = location.origin + location.pathname.replace(/\/[^/]*$/, "");

const view = byId("view", HTMLElement);
const token = byId("token", HTMLInputElement);
const refusal = byId("refusal", HTMLElement);

let node: Connection | null = null;
let showing = new AbortController();

const present = (children: Child[]): (Node | string)[] => children.flatMap((child) => (child ? [child] : []));

function refuse(error: unknown): void {
  const words: Partial<Record<number, string>> = {
    401: "the node does not know this token, or it has been revoked",
    403: "this token lacks the read scope",
  };
  const known = error instanceof ClientError && words[error.status ?? 0];
  refusal.replaceChildren(problem(known ? new ClientError(error.code, known) : error));
}

function sessionOf(connection: Connection, signal: AbortSignal, check: Session["check"]): Session {
  const failed = (error: unknown): never => {
    if (error instanceof ClientError && error.status === 401 && !signal.aborted) {
      node = null;
      refuse(error);
      void show(check);
    }
    throw error;
  };
  return {
    get: <Reply>(path: string, query: Query = {}) =>
      connection.json(withQuery(path, query), { signal }).catch(failed) as Promise<Reply>,
    file: async (path, query, name) =>
      new File([await connection.blob(withQuery(path, query), { signal }).catch(failed)], name),
    check,
  };
}

async function show(check: Session["check"]): Promise<void> {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const [, name = "", search] = /^#(\w+)(?:\?(.*))?$/.exec(location.hash) ?? [];
  const wanted = VIEWS.get(name);
  const current = wanted ? `#${name === "run" ? "runs" : name}` : "#check";
  for (const tab of byId("tabs", HTMLElement).querySelectorAll("a")) {
    tab.ariaCurrent = tab.hash === current ? "page" : null;
  }
  byId("checker", HTMLElement).hidden = Boolean(wanted);
  byId("console", HTMLElement).hidden = !wanted;
  byId("sign-in", HTMLElement).hidden = Boolean(node);
  for (const id of ["signed-in", "forget"]) byId(id, HTMLElement).hidden = !node;
  view.replaceChildren();
  if (!wanted) return;
  if (!node) {
    token.focus();
    return;
  }

  const query = Object.fromEntries(new URLSearchParams(search));
  const { head, load } = wanted(query, sessionOf(node, signal, check));
  view.append(...present(head));
  view.querySelector("h2")?.focus();
  const waiting = byId("asking", HTMLElement);
  waiting.textContent = "Asking the node…";
  const body = (await load?.().catch((error: unknown) => [problem(error)])) ?? [];
  if (signal.aborted) return;
  waiting.textContent = "";
  view.append(...present(body));
  document.getElementById("wanted")?.focus();
}

async function signIn(check: Session["check"]): Promise<void> {
  const typed = token.value;
  token.value = "";
  refusal.replaceChildren();
  try {
    const connection = new Connection(home, typed);
    await connection.json("/v1/runs?limit=1", {});
    node = connection;
  } catch (error) {
    refuse(error);
  }
  await show(check);
}

async function isServedByNode(): Promise<boolean> {
  if (!/^https?:$/.test(location.protocol)) return false;
  try {
    const reply = await fetch(`${home}/v1/health`, { redirect: "error" });
    const { healthy, code } = (await reply.json()) as { healthy?: unknown; code?: unknown };
    // A tenant of a hub tells its health only to its own tokens.
    return typeof healthy === "boolean" || code === "unauthorized";
  } catch {
    return false;
  }
}

/** Offers the console, if a node served this page. `verify` is given the files that are to be checked. */
export async function offerConsole(verify: (evidence: File) => void): Promise<void> {
  if (!(await isServedByNode())) return;
  const check = (evidence: File): void => {
    history.pushState(null, "", "#check");
    void show(check);
    verify(evidence);
  };
  byId("sign-in", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    void signIn(check);
  });
  // Loading the page again also drops whatever was fetched with the token.
  byId("forget", HTMLElement).addEventListener("click", () => {
    location.reload();
  });
  byId("tabs", HTMLElement).addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement && target.hash === location.hash) void show(check);
  });
  addEventListener("hashchange", () => void show(check));
  byId("tabs", HTMLElement).hidden = false;
  await show(check);
}
