/** A real `peaklog serve` on a loopback port, until the calling test or file ends. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Anvil } from "./anvil.js";
import { ANVIL_KEY, peaklog } from "./binary.js";
import { PEAKLOG, scratchFolder } from "./environment.js";

export interface RunningNode {
  url: string;
  origin: string;
  /** The folder that holds `.peaklog`, in which commands run. */
  folder: string;
  tokens: Record<"read" | "write", string>;
  /** Runs a command on the node's folder, and returns what it printed. */
  command: (line: string) => Promise<string>;
  get: <Reply>(path: string) => Promise<Reply>;
  /** Waits until all that is recorded has a final anchor. */
  anchored: () => Promise<void>;
  stop: () => Promise<void>;
}

interface Status {
  origin: string;
  size: number;
  chains: { final_size: number; waiting_events: number }[];
}

/** Without a chain, nothing is anchored. With `tenant`, the node is a hub's, and all else is that tenant's. */
export async function startNode(chain?: Anvil, tenant?: string): Promise<RunningNode> {
  const cwd = scratchFolder();
  const env: Record<string, string> = chain ? { ETH_RPC_URL: chain.url, PEAKLOG_PRIVATE_KEY: ANVIL_KEY } : {};
  const command = async (line: string): Promise<string> => {
    const { status, stdout, stderr } = await peaklog(cwd, line.split(" "), env);
    assert.equal(status, 0, `${line}: ${stderr}`);
    return stdout;
  };
  await command(tenant ? "init --hub" : "init");
  if (chain) await command("deploy --broadcast");
  if (tenant) {
    await command(`tenant create ${tenant}`);
    env.PEAKLOG_DIR = `.peaklog/logs/${tenant}`;
  }
  const token = async (scope: string): Promise<string> =>
    (await command(`token create ${scope}-token --scope ${scope}`)).trim();
  const tokens = { read: await token("read"), write: await token("write") };

  const flags = "serve --dir .peaklog --json --listen 127.0.0.1:0 --interval 1s".split(" ");
  const child = spawn(PEAKLOG, flags, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    await exited;
  };
  after(stop);
  process.once("exit", () => child.kill("SIGKILL"));
  const [greeting] = (await Promise.race([once(child.stdout, "data"), exited])) as unknown[];
  const served = JSON.parse(String(greeting)) as Partial<RunningNode>;
  assert.ok(served.url, `the node did not start: ${String(greeting)}`);
  const url = tenant ? `${served.url}/logs/${tenant}` : served.url;

  const get = async <Reply>(path: string): Promise<Reply> => {
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${tokens.read}` } });
    assert.equal(response.status, 200);
    return (await response.json()) as Reply;
  };
  const { origin } = await get<Status>("/v1/status");
  const anchored = async (): Promise<void> => {
    for (const deadline = Date.now() + 120_000; Date.now() < deadline;) {
      await sleep(250);
      const { size, chains } = await get<Status>("/v1/status");
      if (chains.some((it) => it.final_size === size && it.waiting_events === 0)) {
        await chain?.finalize();
        return;
      }
      await chain?.call("anvil_mine", 1);
    }
    assert.fail("the log was never anchored");
  };
  return { url, origin, folder: cwd, tokens, command, get, anchored, stop };
}
