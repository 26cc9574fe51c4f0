/** From a commit to what stood behind it, and from a read to what followed it. */
import { chainOf } from "../../src/chain/chains.js";
import type { Read, RunEvent } from "../../src/index.js";
import { type Child, el, facts, foreign, plural, sentence } from "../dom.js";
import { eventStop } from "../timeline.js";
import { longTime } from "../wording.js";
import { evidenceButtons } from "./evidence.js";
import { eventLink, field, help, input, link, list, optional, question, runLink, title } from "./parts.js";
import type { Session, View } from "./parts.js";
import type { CommitRecord, Explanation, Influence, InfluencedRun } from "./replies.js";

function readRow({ path, commit, digest, ranges }: Read): HTMLElement {
  const parts = [
    commit && `at ${commit}`,
    ranges && `bytes ${ranges.map((it) => it.join("–")).join(", ")}`,
    digest,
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

function recordSection(record: CommitRecord, session: Session): HTMLElement {
  const part = (name: string, ...body: Child[]): Child[] => [el("h4", {}, name), ...body];
  const events = (found: RunEvent[]): Child =>
    list(
      found,
      (event) => eventStop({ position: event.seq, event, broken: null }),
      el("ol", { class: "rail" }),
    );
  const { coverage, reads } = record.manifest;
  return el(
    "section",
    {},
    el("h3", {}, "Commit ", foreign(record.commit)),
    facts([
      ["Recorded as", eventLink(record.run, record.seq)],
      ["Principal", optional(record.principal)],
      ["On behalf of", optional(record.on_behalf_of)],
      ["Purpose", optional(record.purpose)],
      ["Lease", leaseWords(record) ?? "None recorded"],
      ["Sent by", foreign(record.source)],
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
        list(rewrites, ({ old, new: made, run, seq }) =>
          el(
            "li",
            {},
            foreign(made),
            " replaced ",
            foreign(old.join(", "), 2000),
            ", says ",
            eventLink(run, seq),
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
};

function influencedRow({ run, through, from_run, read, from_seq }: InfluencedRun): HTMLElement {
  return el(
    "li",
    {},
    el("p", {}, "From ", eventLink(run, from_seq)),
    help(THROUGH[through], through !== "read" && runLink(from_run), read && ": ", read && foreign(read.path)),
  );
}

function commitRow({ commit, rewritten_as, run, seq, recorded }: Influence["commits"][number]): HTMLElement {
  return el(
    "li",
    {},
    link("explain", { commit }, foreign(commit)),
    help("Recorded as ", eventLink(run, seq), ", claimed time ", foreign(recorded, 40)),
    rewritten_as.length > 0 && help("Rewritten as ", foreign(rewritten_as.join(", "), 2000)),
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
      field("Go on through writes and spawned runs", onward),
    ),
  ];
  const { read } = query;
  if (!read) return { head };
  const load = async (): Promise<Child[]> => {
    const { runs, commits } = await session.get<Influence>("/v1/influenced", {
      read,
      transitive: String(transitive),
    });
    const limit = help("Only recorded reads count, and a path or URL must be spelled as it was recorded.");
    if (runs.length === 0) return [el("p", {}, "No run has recorded a read of this."), limit];
    return [
      limit,
      el("h3", {}, plural(commits.length, "commit")),
      list(commits, commitRow),
      el("h3", {}, plural(runs.length, "run")),
      list(runs, influencedRow),
    ];
  };
  return { head, load };
};
