/** The Rust `peaklog` binary. */
import { execFile } from "node:child_process";
import type { VerifyOptions } from "../../src/index.js";
import { PEAKLOG } from "./environment.js";

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs in `cwd`, with none of the developer's own settings. */
export function peaklog(cwd: string, args: string[], env: Record<string, string> = {}): Promise<Finished> {
  return new Promise((resolve) => {
    const child = execFile(PEAKLOG, args, { cwd, env, maxBuffer: 1 << 28 }, (_, stdout, stderr) => {
      resolve({ status: child.exitCode, stdout, stderr });
    });
  });
}

/** The flags of `peaklog verify` that mean what `options` means. */
export function flagsFor(options: VerifyOptions): string[] {
  const flags: Record<string, string | readonly string[] | undefined> = {
    origin: options.origin,
    key: options.key,
    "log-id": options.logIds,
    "rpc-url": options.rpcUrls,
    registry: options.registries,
    finality: options.finality,
    "chain-id": options.block?.chainId.toString(),
    "block-hash": options.block?.hash,
  };
  const valued = Object.entries(flags).flatMap(([name, values = []]) =>
    [values].flat().map((it) => `--${name}=${it}`),
  );
  return options.noTime ? [...valued, "--no-time"] : valued;
}
