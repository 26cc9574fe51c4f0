/** One event as a row: a line that says what happened, which unfolds into all its fields. */
import { visible } from "../../src/fault.js";
import type { RunEvent } from "../../src/index.js";
import { isObject, type Json } from "../../src/json.js";
import { type Child, el, facts, foreign, plural } from "../dom.js";
import { eventReceipt, evidenceButtons } from "./evidence.js";
import { badge, help, joined, link, list, present, type Session } from "./parts.js";
import type { TimelineEvent } from "./replies.js";
import { claimedTime, FLAGS, kindWords } from "./words.js";

const MAX_FIELDS = 24;
const CONTENT_FIELDS = ["input", "output", "private"];

const member = (value: Json | undefined, name: string): Json | undefined =>
  value !== undefined && isObject(value) ? value[name] : undefined;

const isCommitment = (value: Json): boolean =>
  isObject(value) && Object.keys(value).sort().join() === "commitment,form";

/** The paths in a list of reads or writes. */
function pathsIn(value: Json | undefined): string[] {
  const paths = Array.isArray(value) ? value.map((item) => member(item, "path")) : [];
  return paths.filter((path) => typeof path === "string");
}

function pathWords(verb: string, value: Json | undefined): Child {
  const [first, ...others] = pathsIn(value);
  const rest = others.length > 0 && ` and ${plural(others.length, "other")}`;
  return first !== undefined && el("span", {}, `${verb} `, foreign(first, 80), rest);
}

/** The few fields that say most about an event. */
function gist({ event: { body }, tool, agent }: TimelineEvent): Child[] {
  const said = (label: string, value: Json | undefined): Child =>
    (typeof value === "string" || typeof value === "number") &&
    el("span", {}, label, foreign(String(value), 80));
  return joined([
    said("", tool),
    said("", body.model),
    said("", member(body.subject, "path")),
    said("", member(body.subject, "commit")),
    said("", member(body.decision, "effect") ?? body.decision),
    said("rule ", member(body.decision, "rule")),
    said("by ", body.principal),
    said("", body.status),
    said("", body.error ?? body.error_type),
    said("exit code ", body.exit_code),
    said("", body.reason),
    pathWords("read", body.reads),
    pathWords("wrote", body.writes),
    said("sub-agent ", agent),
  ]);
}

/** How an intent ended, or which intent an event is about. */
function ties({ event, flags, intent, outcome, denied_by }: TimelineEvent): Child {
  const to = (seq: number): HTMLElement => link("run", { id: event.run, seq: String(seq) }, `event ${seq}`);
  if (flags.includes("no_outcome")) return "This action may or may not have happened.";
  if (intent !== null) return el("span", {}, "About the intent in ", to(intent), ".");
  const denial =
    denied_by !== null && el("span", {}, el("strong", {}, "Denied"), " in ", to(denied_by), ". ");
  const end =
    outcome !== null && outcome !== denied_by && el("span", {}, "Its outcome is ", to(outcome), ".");
  return (denial || end) && el("span", {}, denial, end);
}

function fieldValue(name: string, value: Json): Child {
  const isPrivate = name === "private" && isObject(value) && Object.values(value).every(isCommitment);
  if (isCommitment(value) || isPrivate) {
    const names = isPrivate && el("span", {}, foreign(Object.keys(value).join(", ")), ": ");
    return el("span", { class: "help" }, names, "private, so only a fingerprint is recorded");
  }
  const paths = name === "reads" || name === "writes" ? pathsIn(value) : [];
  if (paths.length > 0) {
    const row = (path: string): HTMLElement =>
      el("li", {}, link("influenced", { read: path }, foreign(path)));
    return list(paths, row, el("ul", { class: "bare" }), 10);
  }
  const commit = name === "subject" && member(value, "commit");
  if (typeof commit === "string") return link("explain", { commit }, "commit ", foreign(commit));
  return foreign(typeof value === "string" ? value : JSON.stringify(value));
}

/** A fold whose content is built when it is first opened. */
function fold(label: string, content: () => Child[], isOpen = false): HTMLElement {
  const details = el("details", isOpen ? { open: "" } : {}, el("summary", {}, label));
  const fill = (): void => {
    details.append(...present(content()));
  };
  if (isOpen) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

function particulars(event: RunEvent, session: Session): Child[] {
  const fields = Object.entries(event.body);
  const left = fields.length - MAX_FIELDS;
  const hasContent = CONTENT_FIELDS.some((name) => name in event.body);
  const recorded = (): Child[] => [
    el("pre", {}, JSON.stringify(event, null, 2).split("\n").map(visible).join("\n")),
  ];
  return [
    facts([
      ["Sent by", foreign(event.source, 80)],
      ...fields
        .slice(0, MAX_FIELDS)
        .map(([name, value]): [Child, Child] => [foreign(name, 40), fieldValue(name, value)]),
    ]),
    left > 0 && help(`${plural(left, "more field")} in the event as recorded`),
    evidenceButtons(session, eventReceipt(event.run, event.seq, hasContent)),
    fold("The event as recorded", recorded),
  ];
}

export function isRefusal({ kind, body }: RunEvent): boolean {
  const effect = member(body.decision, "effect") ?? body.decision;
  return kind === "policy_denial" || effect === "deny" || effect === "block";
}

/** An event that comes without the rest of its run. */
export const alone = (event: RunEvent): TimelineEvent => ({
  event,
  flags: isRefusal(event) ? ["denial"] : [],
  tool: typeof event.body.tool === "string" ? event.body.tool : null,
  agent: null,
  intent: null,
  outcome: null,
  denied_by: null,
});

/** A row for an `ol.events`. Its number is the link to the event. */
export function eventRow(
  item: TimelineEvent,
  session: Session,
  { note, isOpen = false }: { note?: Child; isOpen?: boolean } = {},
): HTMLElement {
  const { event, flags } = item;
  const address = { id: event.run, seq: String(event.seq) };
  const tone = flags[0] ? FLAGS[flags[0]].tone : item.denied_by === null ? "plain" : "bad";
  const words = gist(item);
  const tie = ties(item);
  return el(
    "li",
    { "data-tone": tone },
    el(
      "p",
      { class: "event-line" },
      link("run", address, `Event ${event.seq}`),
      el("strong", {}, kindWords(event.kind)),
      ...flags.map((flag) => badge(FLAGS[flag].tone, FLAGS[flag].badge)),
      words.length > 0 && el("span", {}, ...words),
      tie && el("span", { class: "help" }, tie),
      el("span", { class: "help when" }, claimedTime(event.recorded)),
    ),
    note,
    fold("Details and receipt", () => particulars(event, session), isOpen),
  );
}
