/** The console, in Chromium, as a real node on Anvil serves it. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import type { BrowserContextOptions, Page } from "playwright-core";
import { Client, verify } from "../src/index.js";
import { PAGE_PATH } from "../tools/page.js";
import { Anvil } from "./support/anvil.js";
import { needsChromium, Reader } from "./support/browser.js";
import { needsPeaklog } from "./support/environment.js";
import { startNode } from "./support/node.js";

const HOSTILE = '<img src=x onerror=alert(1)></a><script>alert(2)</script>\u202e"&#';
const POISONED = "https://example.com/tips?a=1&b=2 +#top";
const [COMMIT, LATER, NASTY] = ["91ce3a7d".repeat(5), "5b20f4e1".repeat(5), "77aa00bc".repeat(5)];

async function populate(client: Client): Promise<void> {
  for (let at = 0; at < 50; at++) await client.open({ id: `nightly-${at}`, principal: "cron" });
  const long = await client.open({ id: "long" });
  await client.record(
    long,
    Array.from({ length: 250 }, (_, at) => ({ kind: at === 230 ? "intent" : "step" })),
  );

  const fields = { principal: HOSTILE, on_behalf_of: "w".repeat(500), purpose: HOSTILE, lease: HOSTILE };
  const hostile = await client.open({ id: "hostile", ...fields });
  await client.read(hostile, [{ path: HOSTILE }, { path: "javascript:alert(3)" }], [HOSTILE]);
  await client.record(hostile, [
    { kind: HOSTILE, [HOSTILE]: HOSTILE, taint: { external: HOSTILE } },
    { kind: "commit", subject: { commit: NASTY }, writes: [{ path: HOSTILE }] },
  ]);
  await client.abandon(hostile, HOSTILE);

  const run = await client.open({
    id: "fix-42",
    principal: "build-agent",
    on_behalf_of: "payments",
    lease: "l-7",
  });
  await client.read(run, [{ path: POISONED }]);
  await client.act(run, { tool: "edit", input: "a prompt" }, () => null);
  await client.record(run, [
    { kind: "gate_decision", decision: { effect: "allow", rule: "may-commit" } },
    { kind: "lease_revoked", lease: "l-7" },
    { kind: "commit", subject: { commit: COMMIT }, writes: [{ path: "src/round.rs" }] },
    { kind: "intent", tool: "deploy" },
  ]);
  await client.seal(run);
  const next = await client.open({ id: "release", principal: "release-agent" });
  await client.read(next, [{ path: "src/round.rs" }]);
  await client.record(next, { kind: "commit", subject: { commit: LATER } });
}

const press = (page: Page, name: string): Promise<void> =>
  page.getByRole("button", { name, exact: true }).click();
const follow = (page: Page, name: string): Promise<void> =>
  page.getByRole("link", { name, exact: true }).click();
const sees = (page: Page, text: string | RegExp): Promise<void> =>
  page.locator("#console").getByText(text).first().waitFor();

async function enter(page: Page, token: string): Promise<void> {
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
}

async function download(page: Page, button: string): Promise<[name: string, bytes: Buffer]> {
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return [saved.suggestedFilename(), readFileSync(await saved.path())];
}

test("a node's console", { skip: needsChromium.skip || needsPeaklog().skip }, async (t) => {
  const chain = await Anvil.start();
  const node = await startNode(chain);
  await populate(new Client({ url: node.url, token: node.tokens.write }));
  await node.anchored();
  const trust = { origin: node.origin, rpcUrls: [chain.url] };

  const visit = (t: TestContext, view: string, options?: BrowserContextOptions): Promise<Reader> =>
    Reader.open(t, { url: `${node.url}/${view}`, ...options });
  const signedIn = async (t: TestContext, view: string, options?: BrowserContextOptions): Promise<Reader> => {
    const reader = await visit(t, view, options);
    await enter(reader.page, node.tokens.read);
    return reader;
  };

  const served = await (await fetch(node.url)).text();
  assert.ok(served === readFileSync(PAGE_PATH, "utf8"), "the binary has an older page: run `cargo build`");

  await t.test("takes only a live read token, and keeps it nowhere", async (t) => {
    const reader = await visit(t, "");
    const { page } = reader;
    await follow(page, "Runs");
    await enter(page, "peaklog_wrong");
    await sees(page, "does not know this token");
    await reader.photograph("console-token");
    await enter(page, node.tokens.write);
    await sees(page, "lacks the read scope");
    await enter(page, "pëak log");
    await sees(page, "characters that no token has");

    const token = (await node.command("token create brief --scope read")).trim();
    await enter(page, ` ${token} `);
    await sees(page, "fix-42");
    const kept = await page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])");
    assert.equal(kept, '[{},{},""]');
    assert.equal(await page.inputValue("#token"), "");
    assert.ok(![page.url(), await page.content(), JSON.stringify(reader.requests)].join().includes(token));
    await press(page, "Forget the token");
    await enter(page, token);
    await sees(page, "fix-42");

    await node.command("token revoke brief");
    await follow(page, "Anchoring");
    await sees(page, "has been revoked");
    assert.equal(await page.textContent("#view"), "");
  });

  await t.test("lists runs, a page at a time and filtered", async (t) => {
    const reader = await signedIn(t, "#runs");
    const { page } = reader;
    const listed = async (first: string): Promise<string[]> => {
      await page.locator("#run-list li:first-child").getByText(first, { exact: true }).waitFor();
      return page.locator("#run-list a").allInnerTexts();
    };
    assert.deepEqual((await listed("release")).slice(-2), ["nightly-5", "nightly-4"]);
    await follow(page, "Older runs");
    assert.deepEqual(await listed("nightly-3"), ["nightly-3", "nightly-2", "nightly-1", "nightly-0"]);
    assert.doesNotMatch(await reader.text("#view"), /Older runs/);
    await page.goBack();
    await listed("release");

    await page.getByText("Filters").click();
    await reader.photograph("console-runs");
    await page.getByLabel("State").selectOption("sealed");
    await press(page, "Filter");
    assert.deepEqual(await listed("fix-42"), ["fix-42"]);
    await page.getByLabel("State").selectOption("");
    await page.getByLabel("Principal").fill(HOSTILE);
    await page.getByLabel("Active since").fill("2001-01-01");
    await press(page, "Filter");
    assert.deepEqual(await listed("hostile"), ["hostile"]);
    await page.getByLabel("Opened before").fill("2002-01-01");
    await press(page, "Filter");
    await sees(page, "No run matches.");
  });

  await t.test("shows a run as the node's word, and gives evidence that verifies", async (t) => {
    const reader = await signedIn(t, "#run?id=fix-42");
    const { page } = reader;
    await sees(page, "1 intent has no outcome");
    await sees(page, "the node's word, not proof");
    assert.match(await page.locator("#timeline li[data-tone=wait]").innerText(), /No outcome[^]*deploy/);
    await reader.photograph("console-run");

    const [name, file] = await download(page, "Download the run file");
    assert.deepEqual([name, (await verify(file, trust)).verdict], ["fix-42.peak.jsonl", "proven"]);
    const [, plain] = await download(page, "Download the receipt of event 2");
    assert.equal((await verify(plain, trust)).verdict, "proven");
    await page.getByLabel("Put the salts").check();
    const [, salted] = await download(page, "Download the receipt of event 2");
    const withPrompt = { ...trust, content: { input: Buffer.from("a prompt") } };
    assert.equal((await verify(salted, withPrompt)).verdict, "proven");
    assert.notEqual((await verify(plain, withPrompt)).verdict, "proven");

    await press(page, "Check the run file");
    assert.equal(await reader.label(), "Not checked");
    const asked = page.waitForRequest((request) => request.url().startsWith(chain.url));
    assert.equal(await reader.checkWith({ rpc: chain.url }), "Proven on a test chain only");
    assert.ok(!JSON.stringify(await (await asked).allHeaders()).includes(node.tokens.read));
    await page.goBack();
    await sees(page, "1 intent has no outcome");
  });

  await t.test("goes to an event far into a long run", async (t) => {
    const { page } = await signedIn(t, "#run?id=long");
    await follow(page, "Event 231");
    assert.match(await page.innerText("#wanted:focus"), /^Event 231 intent\s+No outcome/);
    await press(page, "Show the next 100");
    await sees(page, "31 events not shown");
    await sees(page, "Event 199");
  });

  await t.test("traces a poisoned page to commits, and explains them", async (t) => {
    const reader = await signedIn(t, "#influenced");
    const { page } = reader;
    await page.getByLabel("A path, URL or digest").fill(POISONED);
    await press(page, "Trace");
    await sees(page, /^1 commit$/);
    await page.getByLabel("Go on through").check();
    await press(page, "Trace");
    await sees(page, LATER);
    await reader.photograph("console-influenced");
    await follow(page, COMMIT);
    await sees(page, "revoked before the commit");
    const answer = await reader.text("#view");
    const kept = "https://example.com/tips";
    for (const part of ["build-agent", "may-commit", kept, "src/round.rs", "UTC on Anvil"]) {
      assert.ok(answer.includes(part), part);
    }
    assert.ok(!answer.includes("?a=1"), "a URL's query is never stored");
    await reader.photograph("console-explain");
    await page.getByLabel("The commit's hash").fill("deadbeef");
    await press(page, "Explain");
    await sees(page, "No run has recorded the commit deadbeef");
  });

  await t.test("keeps hostile text as text, on a phone and by keyboard", async (t) => {
    const reader = await signedIn(t, "#runs", { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    const { page } = reader;
    const showsItAsText = async (landmark: string | RegExp): Promise<void> => {
      await sees(page, landmark);
      const text = await reader.text("#view");
      assert.ok(text.includes("<img src=x") && !text.includes("\u202e"));
      assert.equal(await page.locator("#view :is(img, script, a:not([href^='#']))").count(), 0);
      assert.ok(await reader.fitsItsWidth());
    };
    await showsItAsText("Older runs");
    for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await showsItAsText("Reason");
    await reader.photograph("console-phone");
    await follow(page, "Explain");
    await page.locator("h2:focus", { hasText: "behind a commit" }).waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.type(`${NASTY.slice(0, 8)}\n`);
    await showsItAsText("Tainted steps");
    await page.getByRole("link", { name: "<img" }).first().press("Enter");
    await showsItAsText(/^1 commit$/);
    await page.goto(`${node.url}/#run?id=${encodeURIComponent(`../${HOSTILE}`)}`);
    await showsItAsText("A run's id has 1 to 128");
    assert.deepEqual(
      reader.requests.filter(({ url }) => !url.startsWith(`${node.url}/`)),
      [],
    );
  });

  await t.test("shows how far the chain has anchored, and says when the node is gone", async (t) => {
    const { size } = await node.get<{ size: number }>("/v1/status");
    const reader = await signedIn(t, "#anchoring");
    await sees(reader.page, `${size} of ${size} entries`);
    await sees(reader.page, node.origin);
    await reader.photograph("console-anchoring");
    await node.stop();
    await follow(reader.page, "Anchoring");
    await sees(reader.page, "No answer from the node");
  });
});
