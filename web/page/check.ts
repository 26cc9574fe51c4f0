/** Runs the verifier on chosen files, with progress, and keeps what the page will show. */
import type { Hex } from "../src/bytes.js";
import { chunks } from "../src/bytes.js";
import { fileDigest } from "../src/content.js";
import { type SeenEvent, verify, type VerifyOptions } from "../src/index.js";
import type { StampKind } from "../src/receipt.js";
import { inspect, type Inspection } from "../src/verify.js";
import { PAGE_SIZE } from "./timeline.js";

export interface Request {
  evidence: File;
  file: File | undefined;
  options: VerifyOptions;
}

export interface Check extends Request, Inspection {
  /** Of a run file: the first events and the first broken ones. */
  events: SeenEvent[];
  eventCount: number;
  brokenCount: number;
}

export type Progress = (file: File, share: number) => void;

/** Trying another endpoint or pin should not hash a large file again. */
const digests = new WeakMap<File, { kind: StampKind; digest: Hex }>();

export async function check(request: Request, signal: AbortSignal, progress: Progress): Promise<Check> {
  const { evidence, file, options } = request;
  async function* watched(source: File): AsyncGenerator<Uint8Array> {
    let done = 0;
    for await (const chunk of chunks(source)) {
      signal.throwIfAborted();
      yield chunk;
      progress(source, (done += chunk.length) / source.size);
    }
  }

  const digestOf: typeof fileDigest = async (kind, source) => {
    const stamped = source as File;
    const known = digests.get(stamped);
    // A browser refuses to read a file that has changed on disk, which makes the kept digest stale.
    await stamped.slice(0, 1).arrayBuffer();
    const digest = known?.kind === kind ? known.digest : await fileDigest(kind, watched(stamped));
    digests.set(stamped, { kind, digest });
    return digest;
  };

  const run = { events: [] as SeenEvent[], eventCount: 0, brokenCount: 0 };
  const onEvent = (seen: SeenEvent): void => {
    run.eventCount++;
    const isEarlyBreak = seen.broken !== null && run.brokenCount++ < PAGE_SIZE;
    if (isEarlyBreak || seen.position < PAGE_SIZE) run.events.push(seen);
  };

  const inspection = await inspect(watched(evidence), { ...options, file, onEvent }, digestOf);
  return { ...request, ...inspection, ...run };
}

/** Reads a run file again for some of its events, so that a long run is never held in memory. */
export async function eventsOf(evidence: File, from: number, to: number): Promise<SeenEvent[]> {
  const events: SeenEvent[] = [];
  const enough = new Error("enough");
  const onEvent = (seen: SeenEvent): void => {
    if (seen.position >= to) throw enough;
    if (seen.position >= from) events.push(seen);
  };
  await verify(evidence, { onEvent }).catch((error: unknown) => {
    if (error !== enough) throw error;
  });
  return events;
}
