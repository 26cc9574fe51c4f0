/** From a commit to what stood behind it, and from a read to what followed it. */
import { chainOf } from "../../src/chain/chains.js";
import type { RunEvent } from "../../src/index.js";
import { type Child, el, facts, foreign, plural, sentence } from "../dom.js";
import { eventStop } from "../timeline.js";
import { longTime } from "../wording.js";
import { evidenceButtons } from "./evidence.js";
import { eventLink, field, help, input, link, list, optional, question, runLink, title } from "./parts.js";
import type { Session, View } from "./parts.js";
import type { CommitRecord, Explanation, Influence, InfluencedRun, SentRead } from "./replies.js";

/** Marks a link that rests on the word of a token which may not write to its target. */
function claim(token: string | null): Child {
  return token !== null && el("strong", {}, " (only a claim by ", foreign(token), ")");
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
    ? el("strong", {}, "revoked before the commit")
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

function anchorWords({ anchors }: CommitRecord): Child {
  const lines = anchors.map(({ chain_id, time }) => {
    const { name, test } = chainOf(chain_id);
    return el("div", {}, longTime(time), ` on ${name}`, test && " (a test chain)");
  });
  return lines.length > 0 ? el("div", {}, ...lines) : "No final anchor yet";
}

const APPROVERS = {
  own_token: "Sent with the approver's own token, ",
  self_reported: "Reported by the agent itself, as ",
  other_sender: "Not sent with an approver's token, but by ",
};

function relatedRow(related: CommitRecord["related"][number], record: CommitRecord): HTMLElement {
  const reads = record.manifest.reads.slice(...related.reads);
  return el(
    "li",
    {},
    runLink(related.run),
    claim(related.claimed_by),
    !related.lends_approvals && help("Its approvals do not count."),
    reads.length > 0 && list(reads, readRow),
  );
}

function recordSection(record: CommitRecord, session: Session): HTMLElement {
  const part = (name: string, ...body: Child[]): Child[] => [el("h4", {}, name), ...body];
  const approvers = new Map(record.approvals.map((event, at) => [event, record.approvers[at]]));
  const claimants = new Map(record.related.map(({ run, claimed_by }) => [run, claimed_by]));
  const stop = (event: RunEvent): HTMLElement => {
    const approver = approvers.get(event);
    const claimant = claimants.get(event.run) ?? null;
    const notes = el(
      "div",
      {},
      approver && help(APPROVERS[approver.kind], foreign(approver.source)),
      event.run !== record.run && help("In ", eventLink(event.run, event.seq), claim(claimant)),
    );
    return eventStop({ position: event.seq, event, broken: null }, undefined, notes);
  };
  const events = (found: RunEvent[]): Child => list(found, stop, el("ol", { class: "rail" }));
  const { coverage } = record.manifest;
  const reads = record.manifest.reads.slice(0, record.related[0]?.reads[0]);
  return el(
    "section",
    {},
    el("h3", {}, "Commit ", foreign(record.commit), claim(record.claimed_by)),
    record.claimed_by !== null && help("A claim lends no approval, so none is shown."),
    facts([
      ["Recorded as", eventLink(record.run, record.seq)],
      ["Principal", optional(record.principal)],
      ["On behalf of", optional(record.on_behalf_of)],
      ["Purpose", optional(record.purpose)],
      ["Lease", leaseWords(record) ?? "None recorded"],
      ["Sent by", foreign(record.source)],
      ["Run ended by", optional(record.ended_by)],
      ["Claimed time", foreign(record.recorded)],
      ["Anchored", anchorWords(record)],
      ["Run spawned by", runLink(record.parent_run)],
      ["Run carries on", runLink(record.continues)],
    ]),
    evidenceButtons(session, record),
    ...part("Decisions", events(record.decisions)),
    ...part("Approvals", events(record.approvals)),
    ...part("Tainted steps", events(record.taint)),
    ...part(
      "Read before it",
      help("Coverage: ", foreign(coverage.join(", ") || "none stated")),
      list(reads, readRow),
    ),
    ...(record.related.length > 0
      ? part(
          "Related runs, and what they read",
          list(record.related, (it) => relatedRow(it, record)),
        )
      : []),
    ...part("Written", list(record.writes, readRow)),
    ...(record.not_checked.length > 0
      ? part(
          "What the node did not check",
          list(record.not_checked, ({ text }) => el("li", {}, foreign(sentence(text), 600)), el("ul")),
        )
      : []),
  );
}

export const explainView: View = (query, session) => {
  const commit = query.commit?.trim();
  const head = [
    title("What stood behind a commit?"),
    question("explain", "Explain", field("The commit's hash, or its start", input("commit", query))),
  ];
  if (!commit) return { head };
  const load = async (): Promise<Child[]> => {
    const { rewrites, records } = await session.get<Explanation>("/v1/explain", { commit });
    return [
      rewrites.length > 0 &&
        list(rewrites, ({ old, new: made, run, seq, source, is_claim }) =>
          el(
            "li",
            {},
            foreign(made),
            " replaced ",
            foreign(old.join(", "), 2000),
            ", says ",
            eventLink(run, seq),
            ", sent by ",
            foreign(source),
            claim(is_claim ? source : null),
          ),
        ),
      list(records, (record) => recordSection(record, session), el("div")),
    ];
  };
  return { head, load };
};

const THROUGH = {
  read: "It read this itself",
  continuation: "It carries on ",
  write: "It read what was written by ",
  spawn: "It was spawned by ",
  subagent: "It spawned ",
};

function influencedRow({ run, through, from_run, read, from_seq, claimed_by }: InfluencedRun): HTMLElement {
  return el(
    "li",
    {},
    el("p", {}, "From ", eventLink(run, from_seq), claim(claimed_by)),
    help(THROUGH[through], through !== "read" && runLink(from_run), read && ": ", read && foreign(read.path)),
    read?.source !== undefined && help("The read was sent by ", foreign(read.source)),
  );
}

function commitRow({ commit, rewrites, run, seq, recorded }: Influence["commits"][number]): HTMLElement {
  return el(
    "li",
    {},
    link("explain", { commit }, foreign(commit)),
    help("Recorded as ", eventLink(run, seq), ", claimed time ", foreign(recorded, 40)),
    rewrites.length > 0 &&
      list(rewrites, (it) => el("li", {}, "Rewritten as ", foreign(it.commit), claim(it.claimed_by))),
  );
}

export const influencedView: View = (query, session) => {
  const transitive = query.transitive === "true";
  const onward = el("input", { type: "checkbox", name: "transitive", value: "true" });
  onward.checked = transitive;
  const head = [
    title("What followed a read?"),
    question(
      "influenced",
      "Trace",
      field("A path, URL or digest", input("read", query)),
      field("Go on through what was written", onward),
    ),
  ];
  const { read } = query;
  if (!read) return { head };
  const load = async (): Promise<Child[]> => {
    const { runs, commits, writes, beyond, not_checked } = await session.get<Influence>("/v1/influenced", {
      read,
      transitive: String(transitive),
    });
    const limit = help("Not checked: ", foreign(not_checked.map(({ text }) => text).join("; "), 2000), ".");
    if (runs.length === 0) return [el("p", {}, "No run has recorded a read of this."), limit];
    return [
      limit,
      el("h3", {}, plural(commits.length, "commit")),
      list(commits, commitRow),
      el("h3", {}, plural(runs.length, "run")),
      list(runs, influencedRow),
      writes.length > 0 && el("h3", {}, "Written, and perhaps committed by someone else"),
      writes.length > 0 &&
        list(writes, ({ path, run, seq }) => el("li", {}, foreign(path), help(eventLink(run, seq)))),
      beyond.runs.length + beyond.commits.length > 0 &&
        el(
          "p",
          {},
          `${plural(beyond.commits.length, "more commit")} and ${plural(beyond.runs.length, "more run")} followed what these runs wrote.`,
        ),
    ];
  };
  return { head, load };
};
