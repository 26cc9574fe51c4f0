/** What an audit asks of each log id, whether the registry holds it or a hub does. */
import type { Hex } from "../bytes.js";
import { chainOf } from "../chain/chains.js";
import type { Finding } from "./anchors.js";
import type { Clock } from "./clocks.js";
import { AuditFault } from "./fault.js";
import type { Period } from "./period.js";

/** How far one log id has anchored, beside how far the file goes. */
export interface Reach {
  readonly logId: Hex;
  /** How many entries are known to be anchored under it, whether or not the file has them. */
  readonly anchoredSize: number;
  /** How many of the file's entries its proven anchors cover. */
  readonly provenSize: number;
  /** Whether no more than `anchoredSize` entries are anchored. */
  readonly knowsHead: boolean;
  /** Whether some of the file is proven under it, and it can have no other history. */
  readonly hasOneHistory: boolean;
  readonly clocks: Clock[];

  /** Whether the file has an anchor by which all that was logged in the period had been anchored. */
  covers(period: Period): boolean;
  /** Whether some of the file's entries were first anchored at `time` or later. */
  hasAnchorFrom(time: number): boolean;
  /** Throws unless the file reaches the head, or covers the period. */
  checkEnd(period: Period): void;
  /** Any anchor may be the one that contradicts a run's times, so with a period none may be left out. */
  checkNoAnchorIsOmitted(period: Period): void;
}

export const incomplete = (message: string): AuditFault => new AuditFault("log_incomplete", message);

/** The fault for the anchor called `which`, which a period needs. `listed` says how it fared, if the file has it. */
export function omitted(which: string, chainId: number, listed: Finding | undefined): AuditFault {
  const what = `a period needs every anchor, and ${which} on ${chainOf(chainId).name}`;
  if (!listed) return incomplete(`${what} is not in the file`);
  if (listed.code === "not_final") return new AuditFault("not_final", `${what} is not final yet`);
  return incomplete(`${what} is not proven: ${listed.message}`);
}
