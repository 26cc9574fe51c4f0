/** From a commit back to the runs, decisions and reads behind it. */
import type { RunEvent } from "../../src/index.js";
import { type Child, el, facts, foreign, plural } from "../dom.js";
import { alone, eventRow, isRefusal } from "./event.js";
import { eventReceipt, evidenceButtons } from "./evidence.js";
import { graph, type GraphNode } from "./graph.js";
import { commitNode, notChecked, readNode } from "./influenced.js";
import {
  claim,
  eventLink,
  field,
  help,
  input,
  link,
  list,
  optional,
  question,
  runLink,
  title,
} from "./parts.js";
import type { Session, View } from "./parts.js";
import type { CommitRecord, Explanation, RelatedRun, SentRead } from "./replies.js";
import { anchorWords, claimedTime } from "./words.js";

const RELATIONS: Record<RelatedRun["relation"], string> = {
  earlier: "Earlier run",
  later: "Later run",
  parent: "Parent run",
  subagent: "Sub-agent",
};

const APPROVERS = {
  own_token: "Sent with the approver's own token, ",
  self_reported: "Reported by the agent itself, as ",
  other_sender: "Not sent with an approver's token, but by ",
};

/** The record lists its own run's reads first, and then those of each related run. */
const ownReads = ({ manifest, related }: CommitRecord): SentRead[] =>
  manifest.reads.slice(0, related[0]?.reads[0]);

/** One node for each path. Those from the web come first, since a large graph shows only the first few. */
function readNodes(reads: SentRead[]): GraphNode[] {
  const paths = [...new Set(reads.map(({ path }) => path))];
  const isUrl = (path: string): boolean => path.includes("://");
  return [...paths.filter(isUrl), ...paths.filter((path) => !isUrl(path))].map((path) =>
    readNode("Read", path),
  );
}

function runNode(record: CommitRecord): GraphNode {
  const own: GraphNode = {
    kind: "run",
    caption: "Run",
    name: record.run,
    address: ["run", { id: record.run, seq: String(record.seq) }],
    branches: [],
  };
  const nodes = new Map([[record.run, own]]);
  const reads = new Map([[own, ownReads(record)]]);
  const claimants = new Map(record.related.map(({ run, claimed_by }) => [run, claimed_by]));
  for (const { run, relation, of_run, claimed_by, reads: range } of record.related) {
    // A run in between is not listed if it holds nothing from before the commit.
    const next = nodes.get(of_run);
    const node: GraphNode = {
      kind: "run",
      caption: next ? RELATIONS[relation] : "Related run",
      name: run,
      address: ["run", { id: run }],
      isClaim: claimed_by !== null && claimed_by !== claimants.get(of_run),
      branches: [],
    };
    (next ?? own).branches.push(node);
    nodes.set(run, node);
    reads.set(node, record.manifest.reads.slice(...range));
  }
  for (const [node, read] of reads) for (const branch of readNodes(read)) node.branches.push(branch);
  return own;
}

function explanationGraph({ commit, records }: Explanation): GraphNode {
  const branches = records.map((record) => {
    const run = runNode(record);
    if (record.commit.toLowerCase() === commit.toLowerCase()) return run;
    return {
      ...commitNode("Earlier commit", record.commit),
      isClaim: record.claimed_by !== null,
      branches: [run],
    };
  });
  return { ...commitNode("Commit", commit), branches };
}

function readRow({ path, commit, digest, ranges, source }: SentRead): HTMLElement {
  const parts = [
    commit && `at ${commit}`,
    ranges && `bytes ${ranges.map((it) => it.join("–")).join(", ")}`,
    digest,
    source && `sent by ${source}`,
  ];
  const detail = parts.filter(Boolean).join(", ");
  return el("li", {}, link("influenced", { read: path }, foreign(path)), detail && help(foreign(detail)));
}

function leaseWords({ lease }: CommitRecord): Child {
  if (!lease?.revoked) return lease && foreign(lease.id);
  const when = lease.revoked_before_commit
    ? el("strong", { class: "toned", "data-tone": "bad" }, "revoked before the commit")
    : "revoked afterwards";
  return el(
    "span",
    {},
    foreign(lease.id),
    ", ",
    when,
    ", in ",
    eventLink(lease.revoked.run, lease.revoked.seq),
  );
}

function relatedRow(related: RelatedRun, record: CommitRecord): HTMLElement {
  const reads = record.manifest.reads.slice(...related.reads);
  return el(
    "li",
    {},
    runLink(related.run),
    claim(related.claimed_by),
    help(
      `${RELATIONS[related.relation]} of `,
      foreign(related.of_run),
      related.lends_approvals ? "." : ". Its approvals do not count.",
    ),
    reads.length > 0 && list(reads, readRow),
  );
}

function recordSection(record: CommitRecord, session: Session): HTMLElement {
  const part = (name: string, ...body: Child[]): HTMLElement => el("div", {}, el("h4", {}, name), ...body);
  const approvers = new Map(record.approvals.map((event, at) => [event, record.approvers[at]]));
  const claimants = new Map(record.related.map(({ run, claimed_by }) => [run, claimed_by]));
  const row = (event: RunEvent): HTMLElement => {
    const approver = approvers.get(event);
    const note = el(
      "div",
      {},
      approver && help(APPROVERS[approver.kind], foreign(approver.source)),
      event.run !== record.run &&
        help("In the run ", runLink(event.run), claim(claimants.get(event.run) ?? null)),
    );
    return eventRow(alone(event), session, { note });
  };
  const events = (found: RunEvent[]): Child => list(found, row, el("ol", { class: "events" }));
  const coverage = record.manifest.coverage.join(", ") || "not stated";
  return el(
    "section",
    {},
    el("h3", {}, "Commit ", el("code", {}, foreign(record.commit)), claim(record.claimed_by)),
    record.claimed_by !== null && help("A claim lends no approval, so none is shown."),
    facts([
      ["Recorded as", eventLink(record.run, record.seq)],
      ["Run by (principal)", optional(record.principal)],
      ["On behalf of", optional(record.on_behalf_of)],
      ["Purpose", optional(record.purpose)],
      ["Lease", leaseWords(record) ?? "None recorded"],
      ["Sent by", foreign(record.source)],
      ["Run ended by", optional(record.ended_by)],
      ["Claimed time", claimedTime(record.recorded)],
      ["Anchored", anchorWords(record.anchors) || "No final anchor yet"],
      ["Sub-agent of", runLink(record.parent_run)],
      ["Carries on", runLink(record.continues)],
    ]),
    evidenceButtons(session, eventReceipt(record.run, record.seq, false)),
    part("Decisions", events(record.decisions)),
    part("Approvals", events(record.approvals)),
    part("Tainted steps", events(record.taint)),
    part(
      "Read before it",
      help("How reads were observed: ", foreign(coverage)),
      list(ownReads(record), readRow),
    ),
    record.related.length > 0 &&
      part(
        "Related runs, and what they read",
        list(record.related, (it) => relatedRow(it, record)),
      ),
    part("Written", list(record.writes, readRow)),
    record.not_checked.length > 0 && part("What the node did not check", notChecked(record.not_checked)),
  );
}

function rewriteRow({
  old,
  new: made,
  run,
  seq,
  source,
  is_claim,
}: Explanation["rewrites"][number]): HTMLElement {
  return el(
    "li",
    {},
    el("p", {}, el("code", {}, foreign(made)), " replaced ", el("code", {}, foreign(old.join(", "), 2000))),
    help("So says ", eventLink(run, seq), ", sent by ", foreign(source), claim(is_claim ? source : null)),
  );
}

/** What matters most, in a line. The commits of a squash can share their events, so each is counted once. */
function headline({ records }: Explanation): HTMLElement {
  const count = (events: RunEvent[]): number => new Set(events.map(({ run, seq }) => `${run} ${seq}`)).size;
  const approvals = records.flatMap((it) => it.approvals);
  const denials = [...records.flatMap((it) => it.decisions), ...approvals].filter(isRefusal);
  const counts = [
    plural(count(approvals.filter((it) => !isRefusal(it))), "approval"),
    plural(count(denials), "denial"),
    plural(count(records.flatMap((it) => it.taint)), "tainted step"),
  ];
  const wasRevoked = records.some(({ lease }) => lease?.revoked_before_commit);
  return el(
    "p",
    { class: "answer" },
    `Recorded before it: ${counts.join(", ")}. `,
    wasRevoked && el("span", { class: "toned", "data-tone": "bad" }, "Its lease had been revoked."),
  );
}

async function answer(commit: string, session: Session): Promise<Child[]> {
  const explanation = await session.get<Explanation>("/v1/explain", { commit, detail: "true" });
  const { rewrites, records } = explanation;
  const lists = el(
    "div",
    { class: "listed" },
    rewrites.length > 0 && el("h3", {}, "Rewrites"),
    rewrites.length > 0 && list(rewrites, rewriteRow),
    list(records, (record) => recordSection(record, session), el("div")),
  );
  return [
    headline(explanation),
    el(
      "div",
      { class: "beside" },
      graph("From reads to the commit", explanationGraph(explanation), "bottom"),
      lists,
    ),
  ];
}

export const explainView: View = (query, session) => {
  const commit = query.commit?.trim();
  const head = [
    title("What stood behind a commit?"),
    question("explain", "Explain", field("The commit's hash, or its start", input("commit", query))),
  ];
  if (commit) return { head, load: () => answer(commit, session) };
  return {
    head: [
      ...head,
      help("This finds the run that made a commit, who approved it, and what had been read by then."),
    ],
  };
};
