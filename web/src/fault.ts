/** The guarantees that evidence can break, in the order in which they are checked. */
export const INVALID_CODES = [
  "digest_mismatch",
  "stamp_not_bound",
  "event_count_mismatch",
  "leaf_hash_mismatch",
  "chain_broken",
  "chain_head_mismatch",
  "root_mismatch",
  "content_mismatch",
  "signature_invalid",
  "inclusion_invalid",
  "anchor_mismatch",
] as const;

export type InvalidCode = (typeof INVALID_CODES)[number];
export type PendingCode = "run_open" | "not_anchored" | "not_final";
export type UncheckedCode =
  | "unsupported_version"
  | "unknown_algorithm"
  | "unknown_key"
  | "untrusted_registry"
  | "no_chain"
  | "chain_unreachable";

/** Why the verdict is not `proven` or `intact`. `malformed` is unreadable input or a wrong option. */
export type Code = InvalidCode | PendingCode | UncheckedCode | "malformed";

/** Ends a verification early. Never leaves the package: `verify` turns it into a report. */
export class Fault extends Error {
  constructor(
    readonly code: Code,
    message: string,
    readonly badEvent: number | null = null,
  ) {
    super(message);
  }
}

/** A file that ends before its last document does, as an interrupted copy leaves it. */
export class CutShort extends Fault {
  constructor(message: string) {
    super("malformed", message);
  }
}

/** A log file was given in place of a receipt or a run file. */
export class IsLogFile extends Fault {}

export const malformed = (message: string): Fault => new Fault("malformed", message);

/** Spells out the characters that could hide or reorder the text around them. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) => {
    const point = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `<U+${point.padStart(4, "0")}>`;
  });
}

/** A piece of untrusted text, short and harmless enough for a message. */
export function quote(text: string): string {
  return `"${visible(text.slice(0, 40))}${text.length > 40 ? "…" : ""}"`;
}
