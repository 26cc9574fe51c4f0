/** What can go wrong in an audit: all that can with a receipt, and the rules of a whole log. */
import { type Code, Fault, INVALID_CODES } from "../fault.js";
import type { Verdict } from "../report.js";

const LOG_CODES = ["capsule_conflict", "log_forked", "head_conflict", "run_missing"] as const;

/** Why an audit's verdict is not `proven` or `intact`. */
export type AuditCode =
  Code | "capsule_conflict" | "log_forked" | "head_conflict" | "run_missing" | "log_incomplete";

/** The faults of files, in the order of the format's steps 1 and 2. Of several, the first is reported. */
const ORDER: readonly AuditCode[] = [
  "malformed",
  "unsupported_version",
  "unknown_algorithm",
  ...INVALID_CODES,
  ...LOG_CODES,
];

/** Ends a check early. Never leaves the package: `audit` turns it into a report. */
export class AuditFault extends Error {
  constructor(
    readonly code: AuditCode,
    message: string,
    readonly badEvent: number | null = null,
  ) {
    super(message);
  }

  /** The same fault, with its place before the message. */
  within(place: string): AuditFault {
    return new AuditFault(this.code, `${place}: ${this.message}`, this.badEvent);
  }
}

/** The file is of another log than the pinned one. That shares its code with a wrong signature. */
export class OtherLog extends AuditFault {}

/** A pinned log id is that of the log's hub. That shares its code with a file that cannot be read. */
export class HubIsPinned extends AuditFault {}

/** The fault that was thrown. Anything else, such as a failed read, is thrown on. */
export function faultOf(error: unknown): AuditFault {
  if (error instanceof AuditFault) return error;
  if (error instanceof Fault) return new AuditFault(error.code, error.message, error.badEvent);
  throw error;
}

/** The fault that `check` throws, if any. */
export function attempt(check: () => void): AuditFault | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return faultOf(error);
  }
}

/** Of two faults, the one whose check the format puts first. A tie goes to `earlier`. */
export function firstOf(
  earlier: AuditFault | undefined,
  later: AuditFault | undefined,
): AuditFault | undefined {
  if (!earlier || !later) return earlier ?? later;
  return ORDER.indexOf(later.code) < ORDER.indexOf(earlier.code) ? later : earlier;
}

export function verdictFor(code: AuditCode): Verdict | null {
  if (code === "malformed") return null;
  if ([...INVALID_CODES, ...LOG_CODES].some((invalid) => invalid === code)) return "invalid";
  return ["run_open", "not_anchored", "not_final"].includes(code) ? "pending" : "unchecked";
}
