/** From something that was read, through runs, to the commits that followed. */
import { type Child, el, foreign, plural, sentence } from "../dom.js";
import { graph, type GraphNode } from "./graph.js";
import { claim, eventLink, field, help, input, link, list, question, runLink, title } from "./parts.js";
import type { Session, View } from "./parts.js";
import type { Influence, InfluencedRun } from "./replies.js";
import { claimedTime } from "./words.js";

const THROUGH: Record<InfluencedRun["through"], { caption: string; words: string }> = {
  read: { caption: "Read by the run", words: "It read this itself" },
  continuation: { caption: "Carried on in", words: "It carries on " },
  write: { caption: "Read by the run", words: "It read what was written by " },
  spawn: { caption: "Sub-agent", words: "It is a sub-agent of " },
  subagent: { caption: "Back to its parent", words: "It started the sub-agent " },
};

export const readNode = (caption: string, path: string): GraphNode => ({
  kind: "read",
  caption,
  name: path,
  address: ["influenced", { read: path }],
  branches: [],
});

export const commitNode = (caption: string, commit: string): GraphNode => ({
  kind: "commit",
  caption,
  name: commit,
  address: ["explain", { commit }],
  branches: [],
});

function influenceGraph(read: string, { runs, commits, writes }: Influence): GraphNode {
  const root = readNode("What was read", read);
  const nodes = new Map<string | null, GraphNode>();
  const claimants = new Map(runs.map(({ run, claimed_by }) => [run, claimed_by]));
  for (const { run, through, from_run, from_seq, claimed_by } of runs) {
    nodes.set(run, {
      kind: "run",
      caption: THROUGH[through].caption,
      name: run,
      address: ["run", { id: run, seq: String(from_seq) }],
      // A claim passes on to all that follows from it. The graph marks the step where it starts.
      isClaim: claimed_by !== null && claimed_by !== claimants.get(from_run ?? ""),
      branches: [],
    });
  }
  for (const { commit, run, rewrites } of commits) {
    const branches = rewrites.map((it) => ({
      ...commitNode("Rewritten as", it.commit),
      isClaim: it.claimed_by !== null,
    }));
    nodes.get(run)?.branches.push({ ...commitNode("Committed", commit), branches });
  }

  const files = new Map<string, GraphNode>();
  const fileOf = (run: string, path: string): GraphNode => {
    const key = `${run} ${path}`;
    const known = files.get(key);
    if (known) return known;
    const file = readNode("Wrote", path);
    files.set(key, file);
    (nodes.get(run) ?? root).branches.push(file);
    return file;
  };
  for (const { run, through, from_run, read: taken } of runs) {
    const from =
      through === "write" && from_run && taken ? fileOf(from_run, taken.path) : nodes.get(from_run);
    const node = nodes.get(run);
    if (node) (from ?? root).branches.push(node);
  }
  for (const { run, path } of writes) fileOf(run, path);
  return root;
}

function runRow({
  run,
  through,
  from_run,
  read,
  from_seq,
  claimed_by,
  earlier_from_run,
}: InfluencedRun): HTMLElement {
  return el(
    "li",
    {},
    el("p", {}, "From ", eventLink(run, from_seq), claim(claimed_by)),
    help(
      THROUGH[through].words,
      through !== "read" && runLink(from_run),
      read && ": ",
      read && foreign(read.path),
    ),
    earlier_from_run && help("It had been reached even earlier, from ", runLink(earlier_from_run)),
    read?.source !== undefined && help("The read was sent by ", foreign(read.source)),
  );
}

const commitLink = (commit: string): HTMLElement =>
  link("explain", { commit }, el("code", {}, foreign(commit)));

function commitRow({ commit, rewrites, run, seq, recorded }: Influence["commits"][number]): HTMLElement {
  const rewritten = (it: (typeof rewrites)[number]): HTMLElement =>
    el("li", {}, "Rewritten as ", commitLink(it.commit), claim(it.claimed_by));
  return el(
    "li",
    {},
    commitLink(commit),
    help(eventLink(run, seq), " · ", claimedTime(recorded)),
    rewrites.length > 0 && list(rewrites, rewritten, el("ul", { class: "bare help" })),
  );
}

export const notChecked = (gaps: { text: string }[]): HTMLElement =>
  el("ul", { class: "help" }, ...gaps.map(({ text }) => el("li", {}, foreign(sentence(text), 600))));

async function answer(read: string, isDirect: boolean, session: Session): Promise<Child[]> {
  const influence = await session.get<Influence>("/v1/influenced", {
    read,
    transitive: String(!isDirect),
    detail: "true",
  });
  const { runs, commits, writes, beyond, not_checked } = influence;
  const gaps = [el("h4", {}, "What the node did not check"), notChecked(not_checked)];
  if (runs.length === 0) {
    const advice = "A path or URL must be given whole, as the run recorded it.";
    return [el("p", { class: "answer" }, "No run has recorded a read of this."), help(advice), ...gaps];
  }
  const lists = el(
    "div",
    { class: "listed" },
    el("h3", {}, plural(commits.length, "commit")),
    list(commits, commitRow),
    el("h3", {}, plural(runs.length, "run")),
    list(runs, runRow),
    writes.length > 0 && el("h3", {}, "Written, and perhaps committed by someone else"),
    writes.length > 0 &&
      list(writes, ({ path, run, seq }) => el("li", {}, foreign(path), help(eventLink(run, seq)))),
  );
  return [
    el(
      "p",
      { class: "answer" },
      `It reached ${plural(runs.length, "run")} and ${plural(commits.length, "commit")}.`,
    ),
    beyond.runs.length + beyond.commits.length > 0 &&
      el(
        "p",
        { class: "notice", "data-tone": "wait" },
        `${plural(beyond.runs.length, "more run")} and ${plural(beyond.commits.length, "more commit")} followed what these runs wrote. `,
        link("influenced", { read }, "Follow everything"),
      ),
    el(
      "div",
      { class: "beside" },
      graph("From the read to commits", influenceGraph(read, influence), "top"),
      lists,
    ),
    ...gaps,
  ];
}

export const influencedView: View = (query, session) => {
  const isDirect = query.direct === "true";
  const direct = el("input", { type: "checkbox", name: "direct", value: "true" });
  direct.defaultChecked = isDirect;
  const form = question("influenced", "Trace", field("A path, URL or digest", input("read", query)));
  form.append(field("Do not follow the files that runs wrote", direct));
  const head = [title("What followed a read?"), form];
  const { read } = query;
  if (read) return { head, load: () => answer(read, isDirect, session) };
  const purpose =
    "If a file or a page turns out to be wrong or poisoned, this finds every run and commit that it can have reached.";
  return { head: [...head, help(purpose)] };
};
