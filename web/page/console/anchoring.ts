/** How far each chain and each hub has anchored the log. The view keeps itself up to date. */
import { type Child, el, facts, foreign, plural, sentence, type Tone } from "../dom.js";
import { help, title, type View } from "./parts.js";
import type { Alarm, ChainStatus, HubStatus, Status } from "./replies.js";
import { problem } from "./trouble.js";
import { REFRESH_SECONDS, type StatusWatch } from "./watch.js";
import { chainName, clockTime, number } from "./words.js";

const entries = (count: number): string => plural(count, "entry", "entries");
const timeOr = (seconds: number | null, none: string): string =>
  seconds === null ? none : clockTime(seconds);

const hubName = ({ name }: HubStatus): HTMLElement => el("span", {}, "the hub “", foreign(name), "”");

/** The alarms or the warnings of the log, its chains and its hubs, each with the name of its source. */
function notices(status: Status, kind: "alarms" | "warnings"): HTMLElement[] {
  const [tone, label] = kind === "alarms" ? ["bad", "Alarm"] : ["wait", "Warning"];
  const notice = (source: Child, { message, hint }: Alarm): HTMLElement =>
    el(
      "div",
      { class: "notice", "data-tone": tone },
      el("p", {}, el("strong", {}, label, source && " for ", source, ": "), foreign(sentence(message), 600)),
      hint && help("For the log's keeper: ", foreign(hint, 600)),
    );
  return [
    ...status[kind].map((alarm) => notice(null, alarm)),
    ...status.chains.flatMap((chain) => chain[kind].map((alarm) => notice(chainName(chain.chain_id), alarm))),
    ...status.hubs.flatMap((hub) => hub[kind].map((alarm) => notice(hubName(hub), alarm))),
  ];
}

function age(seconds: number): string {
  if (seconds < 120) return plural(seconds, "second");
  if (seconds < 7200) return plural(Math.floor(seconds / 60), "minute");
  return seconds < 172_800
    ? plural(Math.floor(seconds / 3600), "hour")
    : plural(Math.floor(seconds / 86_400), "day");
}

function waiting({ waiting_entries, waiting_events, lag_seconds }: ChainStatus | HubStatus): string {
  if (waiting_entries + waiting_events === 0) return "Nothing";
  return `${entries(waiting_entries)} and ${plural(waiting_events, "event")}, the oldest for ${age(lag_seconds)}`;
}

function standing(
  heading: Child[],
  of: ChainStatus | HubStatus,
  size: number,
  rows: [Child, Child][],
): HTMLElement {
  return el(
    "section",
    {},
    el("h3", {}, ...heading),
    el("progress", { max: size, value: of.final_size, "aria-label": "Entries with a final anchor" }),
    facts([["Final", `${number(of.final_size)} of ${entries(size)}`], ["Waiting", waiting(of)], ...rows]),
  );
}

const chainSection = (chain: ChainStatus, size: number): HTMLElement =>
  standing([`On ${chainName(chain.chain_id)}`], chain, size, [
    ["Anchored", entries(chain.anchored_size)],
    ["Latest anchor", timeOr(chain.anchored_at, "None yet")],
    ["Sent, not mined", chain.pending.length > 0 && plural(chain.pending.length, "transaction")],
    ["Balance pays for", chain.anchors_left !== null && `about ${plural(chain.anchors_left, "anchor")}`],
    ["Chain last read", timeOr(chain.checked_at, "Never")],
    ["Name in the settings", foreign(chain.name)],
    ["Registry contract", el("code", {}, foreign(chain.registry))],
    ["Log id", el("code", {}, foreign(chain.log_id))],
  ]);

const hubSection = (hub: HubStatus, size: number): HTMLElement =>
  standing(["Through ", hubName(hub)], hub, size, [
    ["Sent to the hub", entries(hub.sent_size)],
    ["Hub last answered", timeOr(hub.checked_at, "Never")],
    ["Hub's origin", el("code", {}, foreign(hub.origin))],
    ["Latest anchor", hub.logs.length === 0 && "None yet"],
    ...hub.logs.flatMap(({ chain_id, log_id, anchored_at, unconfirmed }): [Child, Child][] => [
      ["Latest anchor", `${clockTime(anchored_at)} on ${chainName(chain_id)}`],
      [
        "On the hub's word",
        unconfirmed > 0 &&
          `${plural(unconfirmed, "anchor")}, which the node has not seen on the chain itself`,
      ],
      ["Log id", el("code", {}, foreign(log_id))],
    ]),
  ]);

function figures(status: Status): Child[] {
  const { origin, size, chains, hubs, as_hub } = status;
  return [
    el("div", {}, ...notices(status, "alarms"), ...notices(status, "warnings")),
    facts([
      ["Log's origin", el("code", {}, foreign(origin))],
      ["Size", entries(size)],
      [
        "As a hub, it serves",
        as_hub && `${plural(as_hub.members, "member")} and ${plural(as_hub.tenants, "tenant")}`,
      ],
    ]),
    ...chains.map((chain) => chainSection(chain, size)),
    ...hubs.map((hub) => hubSection(hub, size)),
  ];
}

function verdict({ latest, failure }: StatusWatch): [Tone, string] {
  if (failure || !latest) return ["bad", "How anchoring stands now is unknown."];
  if (latest.alarms > 0) return ["bad", `Anchoring needs attention: ${plural(latest.alarms, "alarm")}.`];
  const { chains, hubs } = latest.status;
  if (chains.length + hubs.length === 0)
    return ["wait", "This log is on no chain, so nothing in it has a proven time."];
  const warnings = [...chains, ...hubs].flatMap((it) => it.warnings).length;
  return warnings > 0
    ? ["wait", `No alarm, but ${plural(warnings, "warning")} about anchoring.`]
    : ["good", "No alarm."];
}

function report(watch: StatusWatch): HTMLElement {
  const { latest, failure } = watch;
  const [tone, words] = verdict(watch);
  const asOf =
    latest && (failure ? "The figures below are old: as of " : "As of ") + `${clockTime(latest.at)}. `;
  return el(
    "div",
    {},
    el("p", { id: "anchoring-verdict", class: "answer toned", "data-tone": tone, role: "status" }, words),
    el(
      "p",
      { id: "anchoring-time", class: "help" },
      asOf,
      `The page asks again every ${REFRESH_SECONDS} seconds.`,
    ),
    el("div", {}, failure && problem(failure.error)),
    el("div", failure ? { class: "stale" } : {}, ...(latest ? figures(latest.status) : [])),
  );
}

/** Makes `shown` equal to `fresh`, and leaves alone what is equal already, such as an id that is being selected. */
function update(shown: ChildNode, fresh: ChildNode): void {
  if (shown.isEqualNode(fresh)) return;
  const parts = [...fresh.childNodes];
  if (shown.cloneNode().isEqualNode(fresh.cloneNode()) && shown.childNodes.length === parts.length) {
    [...shown.childNodes].forEach((part, at) => {
      update(part, parts[at] ?? part);
    });
  } else {
    shown.replaceWith(fresh);
  }
}

export const anchoringView: View = (_, { watch, left }) => ({
  head: [title("Anchoring")],
  isLive: true,
  async load(): Promise<Child[]> {
    await watch.refresh();
    const shown = report(watch);
    watch.listen(() => {
      update(shown, report(watch));
    }, left);
    return [shown];
  },
});
