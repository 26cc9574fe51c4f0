/** From a file's bytes to its JSON documents, holding one document at a time. */
import { concatBytes } from "@noble/hashes/utils.js";
import { type Bytes, chunks } from "./bytes.js";
import { CutShort, malformed, quote } from "./fault.js";
import { FILE_DEPTH, isSpace, type JsonObject, parseJson } from "./json.js";

const MAX_DOCUMENT_BYTES = 4 << 20;

export interface Document {
  value: JsonObject;
  /** The line of the file on which it starts. */
  line: number;
}

function decoderFor([first, second]: Uint8Array): (bytes: Uint8Array, stream: boolean) => string {
  const mark = ((first ?? 0) << 8) | (second ?? 0);
  const encoding = mark === 0xfffe ? "UTF-16LE" : mark === 0xfeff ? "UTF-16BE" : "UTF-8";
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes, stream) => {
    try {
      return decoder.decode(bytes, { stream });
    } catch {
      if (!stream) throw new CutShort(`the file is not valid ${encoding} text: it ends inside a character`);
      throw malformed(`the file is not valid ${encoding} text`);
    }
  };
}

/** The text of `source` in pieces: UTF-8, or what its byte order mark says. */
export async function* textOf(source: Bytes | string): AsyncGenerator<string> {
  let waiting: Uint8Array = new Uint8Array();
  let decode;
  for await (const chunk of chunks(source)) {
    waiting = concatBytes(waiting, chunk);
    if (!decode && waiting.length < 2) continue;
    decode ??= decoderFor(waiting);
    yield decode(waiting, true);
    waiting = new Uint8Array();
  }
  decode ??= decoderFor(waiting);
  yield decode(waiting, true) + decode(new Uint8Array(), false);
}

/** Bytes of UTF-8 for one UTF-16 unit: a surrogate is half of a four-byte character. */
const utf8Length = (unit: number): number => (unit < 0x80 ? 1 : unit < 0x800 || unit >> 11 === 0x1b ? 2 : 3);

/** Finds where each top-level object ends. Whether it is well formed is the parser's business. */
class Splitter {
  private held = "";
  private bytes = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private line = 1;
  private firstLine = 1;

  *push(text: string): Generator<Document> {
    let start = 0;
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit === 0x0a) this.line++;
      if (this.depth === 0) {
        start = at;
        if (isSpace(unit)) continue;
        this.begin(text.charAt(at));
      }
      this.bytes += utf8Length(unit);
      if (this.bytes > MAX_DOCUMENT_BYTES) {
        throw malformed(`line ${this.firstLine}: a document is larger than the limit of 4 MiB`);
      }
      if (this.endsDocument(unit)) yield this.parse(text.slice(start, at + 1));
    }
    if (this.depth > 0) this.held += text.slice(start);
  }

  /** Refuses a file that stops inside a document. */
  end(): void {
    if (this.depth > 0) this.parse("");
  }

  private begin(character: string): void {
    if (character !== "{") {
      throw malformed(`line ${this.line}: expected a JSON object, but found ${quote(character)}`);
    }
    this.firstLine = this.line;
    this.bytes = 0;
  }

  private endsDocument(unit: number): boolean {
    if (this.inString) {
      this.inString = this.escaped || unit !== 0x22;
      this.escaped = !this.escaped && unit === 0x5c;
      // No string holds a line break. Stopping here lets the parser name the line that was cut.
      return unit === 0x0a;
    }
    if (unit === 0x22) this.inString = true;
    else if (unit === 0x7b) this.depth++;
    else if (unit === 0x7d) this.depth--;
    return this.depth === 0;
  }

  private parse(rest: string): Document {
    const value = parseJson(this.held + rest, FILE_DEPTH, this.firstLine) as JsonObject;
    this.held = "";
    return { value, line: this.firstLine };
  }
}

/** The JSON objects in `source`, which any white space may separate. */
export async function* documentsOf(source: Bytes | string): AsyncGenerator<Document, void> {
  const splitter = new Splitter();
  for await (const text of textOf(source)) yield* splitter.push(text);
  splitter.end();
}
