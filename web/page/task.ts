/** What the page hands to whatever checks the chosen files, and what it gets back. */
import type { VerifyOptions } from "../src/index.js";
import type { Block } from "./blocks.js";

/** A file that the reader chose or dropped. */
export interface Picked {
  /** With `/` between folders, starting with the dropped folder's own name. A loose file has its name alone. */
  path: string;
  file: File;
  /** Whether it is from a folder of which the browser may have hidden some files, such as shortcuts. */
  mayLackSiblings?: boolean;
}

/** Whom and what the reader trusts. Every value has been checked to be well formed. */
export type Settings = Pick<
  VerifyOptions,
  "origin" | "key" | "logIds" | "registries" | "rpcUrls" | "block" | "finality" | "noTime"
>;

export interface Task {
  files: Picked[];
  /** `rpcUrls` is absent until the reader has pressed Check for these files. */
  settings: Settings;
  /** Aborted when an input changes. The answer is then thrown away. */
  signal: AbortSignal;
  /** Shows one line of plain text while the work goes on. */
  progress: (text: string) => void;
}

/** What only receipts and run files need. */
export interface RecordsTask extends Task {
  /** A prompt or other text that the reader pasted. It may be empty. */
  pasted: string;
  /** Whether the reader has entered an endpoint, even if it is not to be asked yet. */
  hasEndpoint: boolean;
  /** For an offline check: the hashes that the reader looked up, by `blockName`. */
  blockHashes: Map<string, string> | undefined;
  /** Shows another view of the same answer, such as one record of many. */
  show: (parts: HTMLElement[]) => void;
}

export interface Answer {
  /** What is shown and printed. The first is a `verdictCard`. */
  parts: HTMLElement[];
  /** The ids of the chains that could not be asked, for which the page offers a public endpoint. */
  unaskedChains: number[];
  /** The blocks whose hashes an offline check needs. */
  blocks?: Block[];
  /** Whether there are events, with which a pasted text could be compared. */
  takesText?: boolean;
}
