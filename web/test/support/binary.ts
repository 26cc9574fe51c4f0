/** The Rust `peaklog` binary. */
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { VerifyOptions } from "../../src/index.js";
import type { Anvil } from "./anvil.js";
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

/** Anvil's first account, whose key is public. */
export const ANVIL_KEY = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";

/** Has the binary make `report.pdf.peak.json` in `folder`, anchored on `chain`. Returns the log's origin. */
export async function stampWithBinary(folder: string, chain: Anvil): Promise<string> {
  const env = { ETH_RPC_URL: chain.url, PEAKLOG_PRIVATE_KEY: ANVIL_KEY };
  const run = async (command: string): Promise<string> => {
    const { status, stdout, stderr } = await peaklog(folder, command.split(" "), env);
    assert.equal(status, 0, `${command}: ${stderr}`);
    return stdout;
  };
  writeFileSync(join(folder, "report.pdf"), "The quarter's figures.\n");
  await run("init --post-quantum ml-dsa-65");
  await run("deploy --broadcast");
  await run("stamp report.pdf");
  await run("anchor --wait --timeout 2m");
  await run("upgrade report.pdf.peak.json");
  return (JSON.parse(await run("status --json")) as { origin: string }).origin;
}
