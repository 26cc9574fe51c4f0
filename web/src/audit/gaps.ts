/** What an audit's verdict leaves open. Each text follows the words "not checked: ". */
import { readsLatest } from "../chain/anchors.js";
import { chainOf } from "../chain/chains.js";
import type { Trust } from "../options.js";
import { isProven } from "./anchors.js";
import { doubtsAbout } from "./generations.js";
import type { Inquiry } from "./options.js";
import type { Answer, AuditGap } from "./report.js";
import { datingAnchor, type Found } from "./verdict.js";

/** A gap, or `false` in place of its text where it does not apply. */
type Candidate = [AuditGap["code"], string | false];

function ofTime({ findings }: Found, trust: Trust): Candidate[] {
  if (trust.noTime) return [["time", "when the log existed: no chain was asked"]];
  const chainId = datingAnchor(findings)?.anchor.chainId;
  if (chainId === undefined) return [];
  const { name, test, slack } = chainOf(chainId);
  const others = findings.filter((finding) => !isProven(finding)).length;
  return [
    ["test_chain", test && `the time, for anyone else: ${name} is for tests, and proves nothing to others`],
    ["clock", !test && slack === null && `how far ${name} lets a block be backdated`],
    [
      "finality",
      readsLatest(trust, chainId) && "whether the anchors are final: the chain could still undo them",
    ],
    ["block_hash", !!trust.block && `whether the block hash is of a final block of ${name}`],
    ["other_anchors", others > 0 && `${others} of the ${findings.length} anchors`],
  ];
}

/** A log id is derived from the origin, so a proven anchor under a pinned one names the keeper too. */
function ofPins({ coverage }: Found, { origin, key, logIds }: Trust, { time }: Answer): Candidate[] {
  if (logIds && time !== null) {
    return [
      ["only_history", !coverage.hasOneHistory && "whether the hub logged another history of this log"],
    ];
  }
  const why = logIds ? "nothing is proven under the expected log id" : "no expected log id was given";
  return [
    ["keeper", !origin && !key && "who keeps this log: no expected origin or key was given"],
    ["only_history", `whether this is the keeper's only history: ${why}`],
  ];
}

/** What the chains may hold beyond the file, whether or not that decides the verdict. */
function ofUnseen({ coverage, history }: Found, trust: Trust): Candidate[] {
  if (trust.noTime) return [["completeness", "whether the file has all that was logged"]];
  const { anchoredSize, provenIds } = coverage;
  const beyond = `entries ${history.size} to ${anchoredSize - 1}, which are anchored but not in the file`;
  const pinned = trust.logIds ?? [];
  const logIds = [...pinned, ...[...provenIds].filter((logId) => !pinned.includes(logId))];
  return [
    ["completeness", anchoredSize > history.size && beyond],
    ...logIds.map((logId): Candidate => {
      return [
        "completeness",
        !coverage.knowsHead(logId) && `what else is anchored under the log id ${logId}`,
      ];
    }),
  ];
}

function ofContents({ coverage, history, generations, runs }: Found, { runFiles }: Inquiry): Candidate[] {
  const unanchored = `entries ${coverage.provenSize} to ${history.size - 1}, which no proven anchor covers`;
  const outside = runs.filter((run) => !run.isInPeriod).length;
  return [
    ["unanchored_entries", coverage.provenSize < history.size && unanchored],
    ...doubtsAbout(generations).map((doubt): Candidate => ["other_generations", `what is lost: ${doubt}`]),
    ["other_generations", "whether another account has registered this log too"],
    [
      "run_files",
      !runFiles && runs.length > 0 && "whether each run's events can still be shown: no run files were given",
    ],
    ["other_runs", outside > 0 && `the runs that claim to lie outside the period (${outside})`],
  ];
}

export function gapsOf(found: Found, inquiry: Inquiry, answer: Answer): AuditGap[] {
  const { trust } = inquiry;
  return [
    ...ofTime(found, trust),
    ...ofPins(found, trust, answer),
    ...ofUnseen(found, trust),
    ...ofContents(found, inquiry),
  ].flatMap(([code, text]) => (text === false ? [] : [{ code, text }]));
}
