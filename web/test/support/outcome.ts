import { verify, type VerifyOptions } from "../../src/index.js";
import type { Json } from "../../src/json.js";
import { jsonLines } from "./log.js";

/** `verdict code` in short, such as `proven`, `invalid root_mismatch` or `malformed`. */
export const summary = ({ verdict, code }: { verdict: string | null; code: string | null }): string =>
  [verdict, code].filter(Boolean).join(" ");

/** Verifies a receipt, or the documents of a run file. */
export const outcome = async (file: Json, options?: VerifyOptions): Promise<string> =>
  summary(await verify(jsonLines(Array.isArray(file) ? file : [file]), options));
