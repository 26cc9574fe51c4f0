/** The client and the console under `/logs/NAME/`, where a hub's node hosts a tenant. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, verify } from "../src/index.js";
import { Anvil } from "./support/anvil.js";
import { needsChromium, Reader } from "./support/browser.js";
import { needsPeaklog } from "./support/environment.js";
import { startNode } from "./support/node.js";

test("a tenant of a hub", needsPeaklog(), async (t) => {
  const chain = await Anvil.start();
  const node = await startNode(chain, "acme");
  const client = new Client({ url: node.url, token: node.tokens.write });
  const run = await client.open({ id: "refund-17", principal: "support-bot" });
  await client.record(run, { kind: "note" });
  await client.seal(run);

  await t.test("its run is proven through the hub", async () => {
    const deadline = Date.now() + 120_000;
    while (!(await node.get<{ via?: unknown }>("/v1/receipts/2")).via) {
      assert.ok(Date.now() < deadline, "the run was never anchored");
      await sleep(250);
    }
    await chain.finalize();
    const file = await node.command(`run export ${run} -o -`);
    const report = await verify(file, { origin: node.origin, rpcUrls: [chain.url] });
    assert.equal(report.verdict, "proven");
  });

  await t.test("its token works under no other name", async () => {
    const other = new Client({ url: node.url.replace("acme", "other"), token: node.tokens.write });
    await assert.rejects(other.open({}), { name: "ClientError", code: "unauthorized" });
  });

  await t.test("its console opens, also without the last slash", needsChromium, async (t) => {
    const { page } = await Reader.open(t, { url: node.url });
    await page.getByRole("link", { name: "Runs", exact: true }).click();
    await page.fill("#token", node.tokens.read);
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: run, exact: true }).click();
    await page.locator("#console").getByText("support-bot").first().waitFor();
    await page.getByRole("link", { name: "Anchoring" }).click();
    await page.locator("#console").getByText("3 of 3 entries").waitFor();
    assert.doesNotMatch(await page.innerText("#console"), /on no chain/);
    assert.match(
      await page.innerText("#view"),
      /Through the hub[^]*Hub last answered\s+\d{4}-[^]*UTC on Anvil/,
    );
  });
});
