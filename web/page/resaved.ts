/** What a text may have been before an editor, a mail program or a paste changed how it is saved. */
import { type Algorithm, hash, type Hex } from "../src/bytes.js";
import { textOf } from "../src/documents.js";
import { noneIfFault, piecesOf, type Watcher } from "./reading.js";

/** Each form is hashed whole, so larger files are compared only as they are. */
const MAX_BYTES = 1 << 20;
const BYTE_ORDER_MARK = "\ufeff";

export interface Form {
  digest: Hex;
  /** How the file differs from this form, each in words that follow "it differs only by". */
  differences: string[];
}

type Spelling = [text: string, differences: string[]];

function withLineEndings([text, differences]: Spelling): Spelling[] {
  const unix = text.replaceAll("\r\n", "\n");
  return [
    [text, differences],
    [unix, [...differences, "its Windows line endings (CRLF in place of LF)"]],
    [unix.replaceAll("\n", "\r\n"), [...differences, "its line endings (LF in place of CRLF)"]],
  ];
}

function withFinalBreaks([text, differences]: Spelling): Spelling[] {
  const lacking = [...differences, "a line break that the original has at its end"];
  return [
    [text, differences],
    [text.replace(/\r?\n$/, ""), [...differences, "an extra line break at its end"]],
    [`${text}\n`, lacking],
    [`${text}\r\n`, lacking],
  ];
}

async function spellingsOf(file: File, watcher: Watcher): Promise<Spelling[]> {
  let text = "";
  for await (const piece of textOf(piecesOf(file, watcher))) text += piece;
  const [first = 0, second, third] = new Uint8Array(await file.slice(0, 3).arrayBuffer());
  const marked = BYTE_ORDER_MARK + text;
  let encodings: Spelling[] = [
    [text, []],
    [marked, ["an invisible byte order mark (BOM) that the original has at its start"]],
  ];
  if (first === 0xef && second === 0xbb && third === 0xbf) {
    encodings = [
      [marked, []],
      [text, ["an invisible byte order mark (BOM) at its start"]],
    ];
  } else if (first >= 0xfe) {
    encodings = [[text, ["being saved as UTF-16 in place of UTF-8"]]];
  }
  return encodings.flatMap(withLineEndings).flatMap(withFinalBreaks);
}

/** The other forms of `file`, the nearest first. There are none if it is not text. */
export async function otherFormsOf(file: File, algorithm: Algorithm, watcher: Watcher): Promise<Form[]> {
  if (file.size > MAX_BYTES) return [];
  const spellings = (await spellingsOf(file, watcher).catch(noneIfFault)) ?? [];
  const nearest = new Map<string, string[]>();
  for (const [text, differences] of spellings.sort(([, a], [, b]) => a.length - b.length)) {
    if (!nearest.has(text)) nearest.set(text, differences);
  }
  return [...nearest]
    .filter(([, differences]) => differences.length > 0)
    .map(([text, differences]) => ({ digest: hash(algorithm, new TextEncoder().encode(text)), differences }));
}
