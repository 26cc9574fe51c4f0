/** The heads of members in a hub's log. */
import type { Hex } from "../bytes.js";
import { leaf } from "../receipt.js";
import { type Head, isConsistent } from "./consistency.js";
import { AuditFault } from "./fault.js";
import type { MemberHead } from "./lines.js";

/** One head of a member, and its position in the hub's log. */
export interface LoggedHead extends Head {
  index: number;
  generation: number;
}

/** Is given each head in a log file, and throws if it breaks a rule. */
export interface HeadWatcher {
  add(head: MemberHead, consistency: Hex[], index: number): void;
}

/** For an audit of the hub itself: each head must extend the last of the same origin and generation. */
export class AllMembers implements HeadWatcher {
  private readonly lastHeads = new Map<Hex, Map<number, Head>>();

  get count(): number {
    return this.lastHeads.size;
  }

  add({ origin, generation, size, root }: MemberHead, consistency: Hex[]): void {
    const generations = this.lastHeads.get(origin) ?? new Map<number, Head>();
    const last = generations.get(generation) ?? { size: 1, root: leaf("statement", origin) };
    const head = { size, root };
    this.lastHeads.set(origin, generations.set(generation, head));
    if (size > last.size && isConsistent("keccak256", last, head, consistency)) return;
    const whose = `generation ${generation} of the member ${origin}`;
    throw new AuditFault(
      "head_conflict",
      `the head of size ${size} does not extend that of size ${last.size}, in ${whose}`,
    );
  }
}

/** For an audit of one member, whose own file judges its heads. A conflict among another's does not matter. */
export class OneMember implements HeadWatcher {
  readonly heads: LoggedHead[] = [];

  constructor(private readonly origin: Hex) {}

  add({ origin, generation, size, root }: MemberHead, _: Hex[], index: number): void {
    if (origin === this.origin) this.heads.push({ index, generation, size, root });
  }
}
