/** Reads chosen files in pieces, with progress, and remembers their fingerprints. */
import { chunks, type Hex } from "../src/bytes.js";
import { fileDigest } from "../src/content.js";
import { documentsOf } from "../src/documents.js";
import { Fault, visible } from "../src/fault.js";
import type { StampKind } from "../src/receipt.js";
import { readRunLine } from "../src/run.js";
import type { Task } from "./task.js";

export type Watcher = Pick<Task, "signal" | "progress">;

/** The browser refused to read a file, as it does once the file has moved or changed on disk. */
export class Unopened extends Fault {
  constructor(readonly file: File) {
    super("malformed", "the browser could not open the file");
  }
}

/** A file cannot be read in the way that its kind of stamp needs. */
export class UnfitFile extends Fault {}

/** Smaller files are read too quickly for their progress to be worth showing. */
const LARGE_BYTES = 4 << 20;

export async function* piecesOf(file: File, { signal, progress }: Watcher): AsyncGenerator<Uint8Array> {
  let done = 0;
  try {
    for await (const piece of chunks(file)) {
      signal.throwIfAborted();
      yield piece;
      done += piece.length;
      const percent = Math.floor((done / file.size) * 20) * 5;
      if (file.size > LARGE_BYTES) progress(`Reading ${visible(file.name)}: ${percent}%`);
    }
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof DOMException ? new Unopened(file) : error;
  }
}

/** Trying another endpoint or pin should not hash a large file again. */
const digests = new WeakMap<File, Partial<Record<StampKind, Hex>>>();

/** The digest that a stamp of `kind` would hold for `file`. */
export async function digestOf(kind: StampKind, file: File, watcher: Watcher): Promise<Hex> {
  // This fails if the file has changed on disk, which makes a remembered digest stale.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new Unopened(file)));
  const known = digests.get(file) ?? {};
  digests.set(file, known);
  try {
    return (known[kind] ??= await fileDigest(kind, piecesOf(file, watcher)));
  } catch (error) {
    const isUnfit = error instanceof Fault && !(error instanceof Unopened);
    throw isUnfit ? new UnfitFile(error.code, error.message) : error;
  }
}

/** For `.catch`: bad input gives no value, and any other error stays one. */
export function noneIfFault(error: unknown): undefined {
  if (!(error instanceof Fault)) throw error;
  return undefined;
}

export type RunLine = ReturnType<typeof readRunLine> & { position: number };

/** The events of a run file, one at a time and unchecked. */
export async function* runLinesOf(file: File, watcher: Watcher): AsyncGenerator<RunLine> {
  let position = -1; // The first document is the receipt.
  for await (const document of documentsOf(piecesOf(file, watcher))) {
    if (position >= 0) yield { ...readRunLine(document), position };
    position++;
  }
}
