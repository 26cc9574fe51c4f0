/** Follows a log file line by line. Memory grows with runs, anchors and members, and not with stamps or heads. */
import type { Hex } from "../bytes.js";
import { chainOf } from "../chain/chains.js";
import type { Document } from "../documents.js";
import { malformed } from "../fault.js";
import { checkKeyStatement, checkSigned } from "../keys.js";
import type { Trust } from "../options.js";
import { type Anchor, headLeaf, type ViaLine } from "../receipt.js";
import type { Field } from "../shape.js";
import { type Genesis, type KeyStatement, readGenesis, readKeyChange, type Statement } from "../statement.js";
import { Peaks, rootFromPath } from "../tree.js";
import { type Dating, datingOfAnchor, datingOfVia, isTrusted } from "./anchors.js";
import type { Chains, LogAt } from "./chains.js";
import type { Head } from "./consistency.js";
import { attempt, AuditFault, firstOf, HubIsPinned, OtherLog } from "./fault.js";
import type { HeadWatcher } from "./heads.js";
import { type Entry, type Line, readLine } from "./lines.js";
import { Runs } from "./runs.js";

/** What a registry gave as a log's head, or why that is not known. */
export interface ChainHead extends LogAt {
  head: Head | { why: string };
}

/** A log file that is sound in itself, and agrees with each of the known `chainHeads` that it is long enough for. */
export interface History extends Head {
  genesis: Genesis;
  /** The genesis, and each change of keys. */
  keys: KeyStatement[];
  runs: Runs;
  /** Smallest first. */
  datings: Dating[];
  chainHeads: ChainHead[];
}

const noGenesis = (): AuditFault =>
  new AuditFault("signature_invalid", "the log does not start with a genesis");
const keyOf = ({ chainId, registry, logId }: LogAt): string => `${chainId} ${registry} ${logId}`;

const MISPLACED = {
  start: "this does not start as a log file does",
  entries: "a second header stands among the entries",
  end: "the checkpoint is not the last line",
};

class Reader {
  private place: keyof typeof MISPLACED = "start";
  private version = 1;
  private size = 0;
  private genesis: Genesis | undefined;
  private readonly keys: KeyStatement[] = [];
  private readonly peaks = new Peaks("keccak256");
  private readonly runs = new Runs();
  private readonly datings: Dating[] = [];
  private readonly chainHeads = new Map<string, ChainHead>();
  /** The chains' heads that the entries have yet to reach, by size. */
  private readonly ahead = new Map<number, { chainId: number; head: Head }[]>();
  /** A broken rule waits for the end of the file, since a later line may break one that counts first. */
  private fault: AuditFault | undefined;

  constructor(
    private readonly trust: Trust,
    private readonly watcher: HeadWatcher,
  ) {}

  /** Throws if the line is out of place or unreadable. Returns a log whose head is wanted before the next line. */
  push(line: Line, number: number): LogAt | undefined {
    // A header after a checkpoint starts a continuation: the later entries, and a new checkpoint.
    if ((line.type === "header") === (this.place === "entries")) {
      throw malformed(`line ${number}: ${MISPLACED[this.place]}`);
    }
    if (this.version === 1 && (line.type === "head" || line.type === "via")) {
      throw malformed(`line ${number}: a log file of version 1 has no line for a head or a via`);
    }
    switch (line.type) {
      case "header":
        this.place = "entries";
        this.version = line.version;
        return undefined;
      case "anchor":
        return this.addAnchor(line.anchor);
      case "via":
        this.addVia(line.via);
        return undefined;
      case "checkpoint":
        this.place = "end";
        this.checkSignature(line.checkpoint, line.checkpoint.size);
        this.compare(line.checkpoint, "the checkpoint");
        return undefined;
      default:
        this.addEntry(line);
        return undefined;
    }
  }

  /** A head that the entries have passed can no longer be compared with them, so it counts as unknown. */
  addChainHead(log: LogAt, head: ChainHead["head"]): void {
    const isPassed = "size" in head && head.size < this.size;
    const why = "it is smaller than the file's first anchor there";
    this.chainHeads.set(keyOf(log), { ...log, head: isPassed ? { why } : head });
    if (isPassed || "why" in head) return;
    this.ahead.set(head.size, [...(this.ahead.get(head.size) ?? []), { chainId: log.chainId, head }]);
    this.compareChainHeads();
  }

  finish(): History {
    if (this.place === "start") throw malformed("the file is empty");
    if (this.place !== "end") throw malformed("the file ends without its checkpoint; is it cut short?");
    const { genesis, keys, runs, datings, size, trust } = this;
    const root = this.peaks.root();
    if (!genesis || !root) throw noGenesis();
    if (trust.origin && trust.origin !== genesis.origin) {
      const message = `this is the log ${genesis.origin}, not the expected ${trust.origin}`;
      this.note(new OtherLog("signature_invalid", message));
    }
    if (this.fault) throw this.fault;

    const signing = keys.flatMap((statement) => statement.signing);
    if (trust.key && !signing.some((key) => key.id === trust.key || key.public === trust.key)) {
      const why = "the file is older than that key, or of another log";
      throw new AuditFault("unknown_key", `the expected key is not among the log's signing keys: ${why}`);
    }
    return { genesis, keys, runs, datings, size, root, chainHeads: [...this.chainHeads.values()] };
  }

  private addEntry(entry: Entry): void {
    const index = this.size;
    if (entry.type === "statement") this.addStatement(entry.envelope, index);
    if (entry.type === "capsule") {
      this.checkSignature(entry.capsule, index);
      this.checkEntry(() => {
        this.runs.add(entry.capsule, index);
      });
    }
    if (entry.type === "head") {
      this.checkEntry(() => {
        this.watcher.add(entry.head, entry.consistency, index);
      });
    }
    this.peaks.push(entry.leaf);
    this.size++;
    this.compareChainHeads();
  }

  private addStatement(envelope: Field, index: number): void {
    if (index === 0) this.genesis = readGenesis(envelope);
    const { genesis } = this;
    if (!genesis) return;
    const statement = index === 0 ? genesis : readKeyChange(envelope);
    this.checkEntry(() => {
      checkKeyStatement(statement, this.keys.at(-1), genesis.origin);
      if (statement.index !== index) {
        throw new AuditFault(
          "signature_invalid",
          `this change of keys was signed as entry ${statement.index}`,
        );
      }
      this.keys.push(statement);
    });
  }

  private addAnchor(anchor: Anchor): LogAt | undefined {
    this.compare(anchor, "an anchor");
    if (!this.genesis) return undefined;
    const dating = this.keep(datingOfAnchor(anchor, this.genesis.origin));
    const log = { chainId: anchor.chainId, registry: anchor.registry, logId: dating.logId };
    return isTrusted(dating, this.trust) && !this.chainHeads.has(keyOf(log)) ? log : undefined;
  }

  private addVia(via: ViaLine): void {
    this.compare(via, "a head sent to a hub");
    if (!this.genesis) return;
    const { origin } = this.genesis;
    const { size, path, root } = via.anchor;
    if (rootFromPath("keccak256", headLeaf(origin, via), { index: via.index, size, path }) !== root) {
      const message = `the path from the head of size ${via.size} does not lead to the hub's root`;
      this.note(new AuditFault("inclusion_invalid", message));
    }
    this.keep(datingOfVia(via, origin));
    // The hub's head contradicts every member's file, so this mistake would otherwise look like a fork.
    if (via.hub !== origin && this.trust.logIds?.includes(datingOfAnchor(via.anchor, via.hub).logId)) {
      const why = "a member or a tenant has a log id of its own";
      throw new HubIsPinned("malformed", `an expected log id is that of this log's hub: ${why}`);
    }
  }

  /** Evidence is most of an anchor's size, and only an offline audit reads it. */
  private keep(dating: Dating): Dating {
    const evidence = this.trust.block && dating.anchor.evidence;
    this.datings.push({ ...dating, anchor: { ...dating.anchor, path: [], evidence } });
    return dating;
  }

  private checkSignature(statement: Statement, position: number): void {
    const { genesis } = this;
    // No rule of a log file counts before this one, so one wrong signature settles the others.
    if (!genesis || this.fault?.code === "signature_invalid") return;
    const fault = attempt(() => {
      checkSigned(statement, position, this.keys, genesis.origin);
    });
    this.note(statement.type === "checkpoint" ? fault : fault?.within(`entry ${position}`));
  }

  private compareChainHeads(): void {
    for (const { chainId, head } of this.ahead.get(this.size) ?? []) {
      this.compare(head, `the head on ${chainOf(chainId).name}`);
    }
    this.ahead.delete(this.size);
  }

  private compare({ size, root }: Head, whose: string): void {
    if (size !== this.size) {
      const message = `${whose} covers ${size} entries, but the file has ${this.size} before it`;
      this.note(new AuditFault("log_forked", message));
    } else if (root !== this.peaks.root()) {
      this.note(new AuditFault("log_forked", `the first ${size} entries do not give the root of ${whose}`));
    }
  }

  private checkEntry(check: () => void): void {
    this.note(attempt(check)?.within(`entry ${this.size}`));
  }

  private note(fault: AuditFault | undefined): void {
    this.fault = firstOf(this.fault, fault);
  }
}

/** Checks a log file by itself, and against the heads that the registries hold. Throws its first fault. */
export async function readHistory(
  documents: AsyncIterable<Document>,
  { trust, chains, watcher }: { trust: Trust; chains: Chains | null; watcher: HeadWatcher },
): Promise<History> {
  const reader = new Reader(trust, watcher);
  // Pinned log ids are looked for everywhere, so that a file which leaves out their anchors is caught too.
  for (const log of pinnedLogs(trust, chains?.ids ?? [])) {
    const head = await chains?.head(log);
    if (head) reader.addChainHead(log, head);
  }
  for await (const document of documents) {
    const log = reader.push(readLine(document), document.line);
    if (!log) continue;
    const head = chains ? await chains.head(log) : { why: "no chain was asked" };
    reader.addChainHead(log, head ?? { why: "the registry has no such log" });
  }
  return reader.finish();
}

function pinnedLogs({ registries, logIds = [] }: Trust, chainIds: number[]): LogAt[] {
  return chainIds.flatMap((chainId) =>
    registries.flatMap((registry) => logIds.map((logId) => ({ chainId, registry, logId }))),
  );
}

/** Says whether the file starts with a head, or gives `undefined` if the file is too short to tell. */
export type StartsWith = (head: Head) => boolean | undefined;

/**
 * Compares `heads` with a sound log file. Some heads are learned only after their entries have gone by. Rather than
 * keep every leaf for them, this reads the file again, as far as the largest whose root is not known yet.
 */
export async function comparePrefixes(
  history: History,
  heads: readonly Head[],
  documents: AsyncIterable<Document>,
): Promise<StartsWith> {
  const roots = new Map<number, Hex | null>(
    [...history.datings, history].map(({ size, root }) => [size, root]),
  );
  const wanted = new Set(heads.map(({ size }) => size).filter((size) => size > 0 && size < history.size));
  for (const size of roots.keys()) wanted.delete(size);

  const peaks = new Peaks("keccak256");
  let size = 0;
  for await (const document of wanted.size > 0 ? documents : []) {
    const line = readLine(document);
    if (!("leaf" in line)) continue;
    peaks.push(line.leaf);
    if (wanted.delete(++size)) roots.set(size, peaks.root());
    if (wanted.size === 0) break;
  }
  return (head) => (head.size > history.size ? undefined : roots.get(head.size) === head.root);
}
