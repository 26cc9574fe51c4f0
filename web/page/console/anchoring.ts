/** How far each chain and each hub has anchored the log. */
import { chainOf } from "../../src/chain/chains.js";
import { type Child, el, facts, foreign, plural, sentence, type Tone } from "../dom.js";
import { longTime } from "../wording.js";
import { help, title, type View } from "./parts.js";
import type { Alarm, ChainStatus, HubStatus, Status } from "./replies.js";

const entries = (count: number): string => plural(count, "entry", "entries");

const notices = (tone: Tone, label: string, raised: Alarm[]): HTMLElement[] =>
  raised.map(({ message, hint }) =>
    el(
      "div",
      { class: "notice", "data-tone": tone },
      el("p", {}, el("strong", {}, `${label}: `), foreign(sentence(message), 600)),
      help(foreign(hint, 600)),
    ),
  );

function waiting({ waiting_entries, waiting_events, lag_seconds }: ChainStatus | HubStatus): string {
  if (waiting_entries + waiting_events === 0) return "Nothing";
  const age =
    lag_seconds < 120 ? plural(lag_seconds, "second") : plural(Math.floor(lag_seconds / 60), "minute");
  return `${entries(waiting_entries)} and ${plural(waiting_events, "event")}, the oldest for ${age}`;
}

function chainSection(chain: ChainStatus, size: number): HTMLElement {
  const { name, test } = chainOf(chain.chain_id);
  return el(
    "section",
    {},
    el("h3", {}, foreign(chain.name)),
    ...notices("bad", "Alarm", chain.alarms),
    ...notices("wait", "Warning", chain.warnings),
    el("progress", { max: size, value: chain.final_size, "aria-label": "Entries with a final anchor" }),
    facts([
      ["Chain", test ? `${name} (a test chain)` : name],
      ["Final", `${chain.final_size.toLocaleString("en")} of ${entries(size)}`],
      ["Anchored", entries(chain.anchored_size)],
      ["Latest anchor", chain.anchored_at === null ? "None yet" : longTime(chain.anchored_at)],
      ["Waiting", waiting(chain)],
      ["Sent, not mined", chain.pending.length > 0 && plural(chain.pending.length, "transaction")],
      ["Balance pays for", chain.anchors_left !== null && `about ${plural(chain.anchors_left, "anchor")}`],
      ["Chain last read", chain.checked_at === null ? "Never" : longTime(chain.checked_at)],
      ["Registry contract", el("code", {}, foreign(chain.registry))],
      ["Log id", el("code", {}, foreign(chain.log_id))],
    ]),
  );
}

function hubSection(hub: HubStatus, size: number): HTMLElement {
  return el(
    "section",
    {},
    el("h3", {}, foreign(hub.name)),
    ...notices("bad", "Alarm", hub.alarms),
    ...notices("wait", "Warning", hub.warnings),
    el("progress", { max: size, value: hub.final_size, "aria-label": "Entries with a final anchor" }),
    facts([
      ["Hub's origin", el("code", {}, foreign(hub.origin))],
      ["Final", `${hub.final_size.toLocaleString("en")} of ${entries(size)}`],
      ["Sent to the hub", entries(hub.sent_size)],
      ["Waiting", waiting(hub)],
    ]),
    ...hub.logs.map(({ chain_id, log_id, anchored_at }) => {
      const { name, test } = chainOf(chain_id);
      return facts([
        ["Chain", test ? `${name} (a test chain)` : name],
        ["Latest anchor", longTime(anchored_at)],
        ["Log id", el("code", {}, foreign(log_id))],
      ]);
    }),
  );
}

export const anchoringView: View = (_, session) => ({
  head: [title("Anchoring")],
  async load(): Promise<Child[]> {
    const { origin, size, alarms, warnings, chains, hubs } = await session.get<Status>("/v1/status");
    return [
      facts([
        ["Log's origin", el("code", {}, foreign(origin))],
        ["Size", entries(size)],
      ]),
      ...notices("bad", "Alarm", alarms),
      ...notices("wait", "Warning", warnings),
      chains.length + hubs.length === 0 &&
        el("p", {}, "This log is on no chain, so nothing in it has a proven time."),
      ...chains.map((chain) => chainSection(chain, size)),
      ...hubs.map((hub) => hubSection(hub, size)),
    ];
  },
});
