/** Finding the block in which an anchor was made, on chains far longer than Anvil's. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { Endpoints } from "../page/endpoints.js";
import { bigEndian } from "../src/bytes.js";
import type { Finding } from "../src/chain/anchors.js";
import { serve } from "./support/server.js";

const HEAD = 300_000_000;
const ROOT = bigEndian(7, 32);
const TRANSACTION = bigEndian(9, 32);

/** The block that the page finds for an anchor in block `made`, and how many requests that takes. */
async function search(
  timeOf: (block: number) => number,
  made: number,
  hasEvents = true,
): Promise<[number | undefined, number]> {
  let requests = 0;
  const url = await serve((body, response) => {
    requests++;
    const { method, params } = JSON.parse(body) as { method: string; params: [Record<string, string>] };
    const [first] = params;
    let result: unknown = "0x1";
    if (method === "eth_getBlockByNumber")
      result = { number: first, timestamp: bigEndian(timeOf(Number(first)), 8) };
    if (method === "eth_getLogs") {
      const event = {
        blockNumber: bigEndian(made, 8),
        transactionHash: TRANSACTION,
        data: bigEndian(5, 32) + ROOT.slice(2),
      };
      const other = { ...event, blockNumber: first.fromBlock, data: bigEndian(4, 32) + ROOT.slice(2) };
      result = Number(first.fromBlock) <= made && made <= Number(first.toBlock) ? [other, event] : [];
    }
    response.end(
      JSON.stringify(method === "eth_getLogs" && !hasEvents ? { error: { code: -32601 } } : { result }),
    );
  });
  const anchor = { chainId: 1, size: 5, root: ROOT, time: timeOf(made) };
  const finding = { anchor, logId: ROOT, via: null, seenIn: BigInt(HEAD) } as Finding;
  const found = await new Endpoints([url], new AbortController().signal).anchoringOf(finding);
  assert.ok(!found || found.transaction === TRANSACTION);
  return [found && Number(found.block), requests];
}

test("the anchoring block is found in few requests, whatever the chain's pace", async () => {
  const paces = [
    (block: number) => 12 * block + 12 * Math.floor(block / 97), // with missed slots
    (block: number) => Math.floor(block / 4),
    (block: number) => 2 * block - Math.max(0, block - 299_000_000), // twice as fast of late
  ];
  for (const timeOf of paces) {
    for (const made of [HEAD, HEAD - 1001, HEAD - 20_000_003]) {
      const [found, requests] = await search(timeOf, made);
      assert.equal(found, made);
      assert.ok(requests <= 30, `${requests} requests`);
    }
  }
});

test("an endpoint that does not search for events gives no block, and no error", async () => {
  assert.equal((await search((block) => block, HEAD - 5, false))[0], undefined);
});
