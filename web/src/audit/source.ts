/** Reading an audit's files, with news of how far it has come. */
import { chunks } from "../bytes.js";
import { type Document, documentsOf } from "../documents.js";
import { malformed } from "../fault.js";

/** A file's contents. It is read in pieces, and perhaps twice, so a stream will not do. */
export type AuditFile = Uint8Array | Blob;

export type NamedFile = readonly [name: string, contents: AuditFile];

export interface AuditProgress {
  step: "log" | "hub" | "runs" | "chain";
  /** How much of this step is done, from 0 to 1. A step can come more than once. */
  share: number;
}

export type OnProgress = (progress: AuditProgress) => void | Promise<void>;

const NEWS_INTERVAL_MS = 100;
/** Small enough that the share of a file moves while its signatures are checked. */
const PIECE_BYTES = 1 << 16;

export function requireFile(given: unknown, what: string): AuditFile {
  if (ArrayBuffer.isView(given) || given instanceof Blob) return given as AuditFile;
  throw malformed(`${what} must be a file's contents: a Uint8Array, a Blob or a File`);
}

export class Progress {
  private lastNews = Date.now();

  constructor(private readonly onProgress: OnProgress | undefined) {}

  get isDue(): boolean {
    return Date.now() - this.lastNews >= NEWS_INTERVAL_MS;
  }

  /** Tells the caller, if it is time to, and waits for them. */
  async tell(step: AuditProgress["step"], share: number): Promise<void> {
    if (!this.isDue) return;
    await this.onProgress?.({ step, share });
    this.lastNews = Date.now();
  }

  /** The documents of `file`, which is the one at `position` among the `count` files of this step. */
  async *documents(
    file: AuditFile,
    step: AuditProgress["step"],
    { position, count } = { position: 0, count: 1 },
  ): AsyncGenerator<Document, void> {
    const length = file instanceof Blob ? file.size : file.length;
    let done = 0;
    async function* pieces(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks(file)) {
        for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
          const piece = chunk.subarray(at, at + PIECE_BYTES);
          yield piece;
          done += piece.length;
        }
      }
    }
    for await (const document of documentsOf(pieces())) {
      if (this.isDue) await this.tell(step, (position + done / length) / count);
      yield document;
    }
  }
}
