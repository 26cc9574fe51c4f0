/** Some days in the life of a few logs on real chains, and seeded audits of what their keepers could hand over. */
import type { Hex } from "../../../src/bytes.js";
import { memberLogId } from "../../../src/chain/registry.js";
import type { JsonObject } from "../../../src/json.js";
import { Anvil, logIdFor } from "../anvil.js";
import { damageValue } from "../damage.js";
import type { PlacedAnchor } from "../log.js";
import type { Random } from "../random.js";
import type { Case } from "./compare.js";
import { DAY, type Export, HOUR, Keeper, rfc3339, START } from "./keeper.js";

/** A chain whose first block is older than the tests' logs. */
export const startChain = (chainId: number): Promise<Anvil> =>
  Anvil.start(chainId, ["--timestamp", String(START - DAY)]);

/** Anchors the keeper's log in a block of this time. The chain's last block must be earlier. */
export async function anchorAt(
  chain: Anvil,
  keeper: Keeper,
  time: number,
  options?: Parameters<Anvil["anchor"]>[1],
): Promise<PlacedAnchor> {
  await chain.call("anvil_setTime", time);
  return chain.anchor(keeper, options);
}

const STEPS = 8;

interface Subject {
  keeper: Keeper;
  chains: Anvil[];
  hub?: Subject;
  generation: number;
  exports: Export[];
  logIds: Set<Hex>;
}

export class World {
  private now = START;
  private readonly subjects: Subject[] = [];
  /** The times at which an audit's answer can change. */
  private readonly moments: number[] = [];
  private block = { chainId: 0, hash: "" };

  private constructor(
    private readonly random: Random,
    private readonly chains: Anvil[],
  ) {}

  /** Ethereum has a strict clock, and Base a loose one. The last anchors on Base stay short of final. */
  static async grow(random: Random): Promise<World> {
    const [ethereum, base] = await Promise.all([startChain(1), startChain(8453)]);
    const world = new World(random, [ethereum, base]);
    const hub = world.add([ethereum]);
    world.add([ethereum]);
    world.add([base, ethereum]);
    world.add([], hub);
    world.add([base], hub);
    for (let step = 0; step < STEPS; step++) {
      // Members come before their hub, so that its anchor covers their heads.
      for (const subject of world.subjects.toReversed()) await world.advance(subject);
      world.now += random.pick([HOUR, 6 * HOUR, DAY]);
      if (step === STEPS - 2) await base.finalize();
      if (step === STEPS - 1) {
        await ethereum.finalize();
        const hash = await ethereum.addEvidence(...world.subjects.map(({ keeper }) => keeper));
        world.block = { chainId: 1, hash };
      }
      for (const { keeper, exports } of step % 2 === 1 ? world.subjects : []) exports.push(keeper.export());
    }
    return world;
  }

  /** An audit of an honest or a doctored handover, under any kind of trust. */
  makeCase(): Case {
    const { random } = this;
    const subject = random.pick(this.subjects);
    const { lines, runFiles } = this.mostlyLast(subject.exports);
    const hubs = subject.hub?.exports;
    const [from, to] = random.times(2, () => this.moment()).sort((a, b) => a - b);
    const otherFiles = { ...random.pick(subject.exports).runFiles, ...(random.oneIn(2) && runFiles) };
    return {
      log: this.doctored(lines),
      runFiles: random.pick([undefined, undefined, undefined, runFiles, runFiles, otherFiles]),
      hubs:
        hubs &&
        random.times(random.pick([0, 1, 1, 1, 1, 2]), () => this.doctored(this.mostlyLast(hubs).lines)),
      from: random.oneIn(2) || from === to ? undefined : from,
      to: random.oneIn(3) ? undefined : to,
      logIds: random.oneIn(2) ? undefined : this.somePins(subject),
      ...this.timeSource(),
    };
  }

  private add(chains: Anvil[], hub?: Subject): Subject {
    const keeper = new Keeper(this.random.hex());
    const subject = { keeper, chains, hub, generation: 0, exports: [], logIds: new Set<Hex>() };
    this.subjects.push(subject);
    return subject;
  }

  private async advance(subject: Subject): Promise<void> {
    const { random } = this;
    const { keeper, hub } = subject;
    keeper.now = this.now;
    keeper.addStamp();
    if (random.oneIn(8)) keeper.changeKeys();
    if (subject !== this.subjects[0]) this.record(keeper);
    if (random.oneIn(12)) await this.startOver(subject);

    if (hub && !random.oneIn(5)) keeper.sendHead(hub.keeper, subject.generation);
    for (const chain of subject.chains.filter(() => !random.oneIn(5))) {
      const anchor = await anchorAt(chain, keeper, (this.now += 60), { generation: subject.generation });
      const logId = logIdFor(keeper, anchor);
      subject.logIds.add(logId);
      for (const member of this.subjects.filter((other) => other.hub === subject)) {
        member.logIds.add(memberLogId(logId, member.keeper.origin, member.generation));
      }
      this.moments.push(anchor.time, anchor.time - 1800);
    }
    if (random.oneIn(3)) keeper.addStamp();
  }

  /** Opens or carries on a run, now and then with a false time. */
  private record(keeper: Keeper): void {
    const { random } = this;
    const open = [...keeper.runs].filter(([, { state }]) => state === "open").map(([id]) => id);
    const claimed = this.now + (random.oneIn(6) ? random.pick([-3 * DAY, -2 * HOUR, HOUR, 2 * DAY]) : 0);
    const fields = { time: rfc3339(claimed) };
    this.moments.push(claimed);
    const id = `run-${keeper.runs.size}`;
    if (open.length > 0) keeper.step(random.pick(open), random.pick(["open", "sealed", "abandoned"]), fields);
    else if (random.oneIn(2)) keeper.step(id, "open", fields);
    else keeper.wholeRun(id, "sealed", fields);
  }

  /** Goes on as a later generation. Sometimes the last one first anchors something that the log then drops. */
  private async startOver(subject: Subject): Promise<void> {
    const { keeper, hub, generation } = subject;
    if (this.random.oneIn(2)) {
      const twin = keeper.twin();
      twin.anchors.push(...keeper.anchors);
      twin.addStamp();
      if (hub) twin.sendHead(hub.keeper, generation);
      for (const chain of subject.chains) await anchorAt(chain, twin, (this.now += 60), { generation });
      keeper.addStamp();
    }
    subject.generation += this.random.pick([1, 1, 1, 2]);
  }

  private mostlyLast(exports: Export[]): Export {
    return this.random.pick(this.random.oneIn(2) ? exports.slice(-1) : exports);
  }

  private moment(): number {
    return this.random.pick(this.moments) + this.random.pick([0, 0, 1, -1, 600]);
  }

  private somePins({ logIds }: Subject): string[] {
    const all = [...logIds];
    return this.random.pick([
      all,
      all.slice(-1),
      all.slice(-1),
      [this.random.pick(all)],
      [this.random.hex()],
    ]);
  }

  private timeSource(): Partial<Case> {
    const rpcUrls = this.chains.map(({ url }) => url);
    if (!this.random.oneIn(3))
      return { rpcUrls, finality: this.random.pick(["finalized", "latest"] as const) };
    return this.random.pick([{ block: this.block }, { rpcUrls: [this.random.pick(rpcUrls)] }]);
  }

  /** Anchors are not signed, so anyone can leave one out, repeat it or change it. */
  private doctored(lines: JsonObject[]): JsonObject[] {
    const { random } = this;
    const places = [...lines.keys()].filter((at) => lines[at]?.anchor ?? lines[at]?.via);
    if (places.length === 0 || !random.oneIn(3)) return lines;
    const at = random.pick(places);
    const line = lines[at] ?? {};
    const anchor = (line.anchor ?? (line.via as JsonObject).anchor) as PlacedAnchor;
    const withAnchor = (changed: JsonObject): JsonObject =>
      line.anchor ? { anchor: changed } : { via: { ...(line.via as JsonObject), anchor: changed } };
    const changes = [
      { time: anchor.time + 1 },
      { time: anchor.time + 400 * DAY },
      { registry: anchor.creator },
    ];
    return random.pick([
      lines.toSpliced(at, 1),
      lines.filter((_, other) => other < at || !places.includes(other)),
      lines.toSpliced(at, 0, line),
      lines.with(at, withAnchor({ ...anchor, ...random.pick(changes) })),
      lines.with(at, damageValue(random, line) as JsonObject),
    ]);
  }
}
