/** The console's token, searches, evidence and anchoring, in Chromium, on a real node and Anvil. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { Client, verify } from "../src/index.js";
import { PAGE_PATH } from "../tools/page.js";
import { Anvil } from "./support/anvil.js";
import { needsChromium } from "./support/browser.js";
import { consoleOf, enter, follow, HOSTILE, PHONE, press, sees } from "./support/console.js";
import { needsPeaklog } from "./support/environment.js";
import { type RunningNode, startNode } from "./support/node.js";

const CONTRACT = "The parties agree.\n";

async function populate(node: RunningNode): Promise<void> {
  const client = new Client({ url: node.url, token: node.tokens.write });
  for (let at = 1; at <= 52; at++) await client.open({ id: `nightly-${at}`, principal: "cron" });
  await client.open({ id: "hostile", principal: HOSTILE });
  const run = await client.open({ id: "fix-42", principal: "Build-Agent", on_behalf_of: "Élodie" });
  await client.act(run, { tool: "edit", input: "a prompt" }, () => null);
  await client.seal(run);

  const names = Array.from({ length: 51 }, (_, at) => `page-${at}.txt`);
  for (const name of names) writeFileSync(join(node.folder, name), name);
  await node.command(`stamp ${names.join(" ")}`);
  writeFileSync(join(node.folder, "contract.txt"), CONTRACT);
  await node.command("stamp --kind sha256 contract.txt");
}

async function download(page: Page, button: string): Promise<[name: string, bytes: Buffer]> {
  const clicked = page.getByRole("button", { name: button }).first().click();
  const [saved] = await Promise.all([page.waitForEvent("download"), clicked]);
  return [saved.suggestedFilename(), readFileSync(await saved.path())];
}

test("a node's console", { skip: needsChromium.skip || needsPeaklog().skip }, async (t) => {
  const chain = await Anvil.start();
  const node = await startNode(chain);
  await populate(node);
  await node.anchored();
  const trust = { origin: node.origin, rpcUrls: [chain.url] };
  const served = await consoleOf(node);

  await t.test("is built into the binary", async () => {
    const page = await (await fetch(node.url)).text();
    assert.ok(page === readFileSync(PAGE_PATH, "utf8"), "the binary has an older page: run `cargo build`");
  });

  await t.test("takes only a live read token, and keeps it nowhere", async (t) => {
    const reader = await served.visit(t, "");
    const { page } = reader;
    await follow(page, "Runs");
    await enter(page, "peaklog_wrong");
    await sees(page, "does not know this token");
    await enter(page, node.tokens.write);
    await sees(page, "lacks the read scope");
    await enter(page, "pëak log");
    await sees(page, "characters that no token has");

    const token = (await node.command("token create brief --scope read")).trim();
    await enter(page, ` ${token} `);
    await sees(page, "fix-42");
    const kept = "JSON.stringify([localStorage, sessionStorage, document.cookie])";
    assert.equal(await page.evaluate(kept), '[{},{},""]');
    assert.equal(await page.inputValue("#token"), "");
    assert.ok(![page.url(), await page.content(), JSON.stringify(reader.requests)].join().includes(token));
    await press(page, "Forget the token");
    await enter(page, token);
    await sees(page, "fix-42");

    await follow(page, "Stamps");
    await sees(page, "52 stamps");
    await node.command("token revoke brief");
    await follow(page, "Anchoring");
    await sees(page, "has been revoked");
    await page.goBack();
    await page.locator("#tabs [aria-current]", { hasText: "Stamps" }).waitFor();
    assert.equal(await page.textContent("#view"), "");
  });

  await t.test("finds and counts runs, by day, by part of a name and by id", async (t) => {
    const reader = await served.signedIn(t, "#runs");
    const { page } = reader;
    const listed = async (count: string): Promise<string[]> => {
      await sees(page, new RegExp(`^${count}$`), "#view .count");
      return page.locator("#run-list a").allInnerTexts();
    };
    const search = async (fields: Record<string, string>): Promise<void> => {
      await follow(page, "Runs");
      await listed("54 runs");
      await page.getByText("Filter by day").click();
      for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
      await press(page, "Search");
    };
    assert.equal((await listed("54 runs")).length, 50);
    await follow(page, "Older runs");
    assert.deepEqual(await listed("4 older runs"), ["nightly-4", "nightly-3", "nightly-2", "nightly-1"]);

    await search({ "Run by": "build-a", "On behalf of": "ÉLO" });
    assert.deepEqual(await listed("1 run"), ["fix-42"]);
    await search({ "Run id or name": " nightly-1 " });
    await listed("11 runs");
    assert.equal(await reader.text("#exact-run a"), "nightly-1");
    await reader.photograph("console-runs");

    // The run is sealed, so it was active on the day that it opened and not on the day before.
    const { opened } = await node.get<{ opened: string }>("/v1/runs/fix-42");
    const day = opened.slice(0, 10);
    const dayBefore = new Date(Date.parse(day) - 1).toISOString().slice(0, 10);
    await search({ "Run id or name": "FIX", "Active on": day });
    assert.deepEqual(await listed(`1 run active on ${day}`), ["fix-42"]);
    await page.getByLabel("Until").fill(dayBefore);
    await press(page, "Apply the filters");
    await sees(page, "The last day comes before the first");
    await search({ "Active on": dayBefore, "Run id or name": "FIX" });
    await listed("No run matches.");
  });

  await t.test("gives a run's evidence, which verifies", async (t) => {
    const reader = await served.signedIn(t, "#run?id=fix-42&seq=1");
    const { page } = reader;
    await sees(page, "the node's word, not proof");
    const [, plain] = await download(page, "Download the receipt of event 1");
    assert.equal((await verify(plain, trust)).verdict, "proven");
    await page.locator("#wanted").getByLabel("Include the salts").check();
    const [, salted] = await download(page, "Download the receipt of event 1");
    const withPrompt = { ...trust, content: { input: Buffer.from("a prompt") } };
    assert.equal((await verify(salted, withPrompt)).verdict, "proven");
    assert.notEqual((await verify(plain, withPrompt)).verdict, "proven");

    await page.getByText("Details and run file").click();
    const [name, file] = await download(page, "Download the run file");
    assert.deepEqual([name, (await verify(file, trust)).verdict], ["fix-42.peak.jsonl", "proven"]);
    await press(page, "Check the run file");
    await reader.label();
    const asked = page.waitForRequest((request) => request.url().startsWith(chain.url));
    assert.equal(await reader.checkWith({ rpc: chain.url }), "Proven on a test chain only");
    assert.ok(!JSON.stringify(await (await asked).allHeaders()).includes(node.tokens.read));
    await page.goBack();
    await sees(page, "Download the run file");
  });

  await t.test("finds stamps by file, digest and day, and gives their receipts", async (t) => {
    const reader = await served.signedIn(t, "#stamps");
    const { page } = reader;
    await sees(page, /^52 stamps$/);
    const picked = { "contract.txt": CONTRACT, "edited.txt": CONTRACT.trim() };
    const files = Object.entries(picked).map(([name, text]) => ({
      name,
      mimeType: "",
      buffer: Buffer.from(text),
    }));
    await page.setInputFiles("#view input[type=file]", files);
    await sees(page, "This log has no stamp of this file");
    assert.match(
      await reader.text("#file-stamps"),
      /contract.txt[^]*Anchored .* on Anvil[^]*edited.txt\s+This log has no/,
    );
    assert.ok(!JSON.stringify(reader.requests).includes("contract"));
    const [name, receipt] = await download(page, "Download the receipt");
    const { verdict } = await verify(receipt, { ...trust, file: Buffer.from(CONTRACT) });
    assert.deepEqual([name, verdict], ["contract.txt.peak.json", "proven"]);
    await reader.photograph("console-stamps");
    await page.locator("#file-stamps").getByRole("button", { name: "Check the receipt" }).click();
    await reader.label();
    assert.match(await reader.text("#chosen"), /contract.txt\s[^]*contract.txt.peak.json/);
    await page.goBack();

    const digest = await reader.text("#file-stamps code");
    await follow(page, "Older stamps");
    await sees(page, /^2 older stamps$/);
    await page.getByLabel("Digest, or its start").fill(digest.slice(0, 17).toUpperCase());
    await press(page, "Search");
    await sees(page, /^1 stamp$/);
    await page.getByLabel("Stamped on").fill("2001-01-01");
    await press(page, "Search");
    await sees(page, "No stamp matches.");
    await page.getByLabel("Digest, or its start").fill("contract.txt");
    await press(page, "Search");
    await sees(page, "choose the file itself");
  });

  await t.test("keeps anchoring up to date, and says plainly what is wrong", async (t) => {
    const reader = await served.visit(t, "#anchoring", PHONE);
    const { page } = reader;
    await page.clock.install();
    await enter(page, node.tokens.read);
    const { size } = await node.get<{ size: number }>("/v1/status");
    await sees(page, `${size} of ${size} entries`);
    await sees(page, /^No alarm\.$/);
    const firstTime = await reader.text("#anchoring-time");
    assert.match(firstTime, /^As of \d{4}-.* UTC/);
    /** Lets the page's next round come, with nothing pressed. */
    const soonSees = async (text: string | RegExp, within?: string): Promise<void> => {
      await page.clock.fastForward(10_000);
      await sees(page, text, within);
    };

    const path = join(node.folder, ".peaklog/peaklog.toml");
    const settings = readFileSync(path, "utf8");
    await follow(page, "Runs");
    await sees(page, "54 runs");
    writeFileSync(path, `${settings}\nmin_anchors_left = 1000000000000000\n`);
    await soonSees("1 alarm", "#tabs");
    assert.equal(await page.title(), "(1 alarm) Peaklog: Runs");
    await follow(page, "Anchoring 1 alarm");
    await sees(page, /Alarm for Anvil.*: The balance of/);
    assert.notEqual(await reader.text("#anchoring-time"), firstTime);
    assert.ok(await reader.fitsItsWidth());
    await reader.photograph("console-alarm-phone");

    writeFileSync(path, `${settings}\nnot settings`);
    await soonSees("The node cannot read its settings");
    writeFileSync(path, settings);
    await soonSees(/^No alarm\.$/);
    assert.equal(await page.title(), "Peaklog: Anchoring");

    served.fault = (response) => response.writeHead(502).end("<h1>Bad Gateway</h1>");
    await soonSees("A proxy answered in the node's place, with error 502");
    await sees(page, "The figures below are old");
    await sees(page, "Unknown", "#tabs");
    assert.doesNotMatch(await reader.text("#view"), /No alarm/);
    await page.setViewportSize({ width: 1180, height: 900 });
    await reader.photograph("console-proxy-error");
    served.fault = (response) => response.writeHead(401).end("Sign in");
    await soonSees("A proxy in front of the node turned the request away");

    served.fault = () => undefined;
    await Promise.all([page.waitForRequest(/status/), page.clock.fastForward(10_000)]);
    await soonSees("The node is not answering");
    await Promise.all([page.waitForRequest(/search/), follow(page, "Runs")]);
    await Promise.all([page.waitForRequest(/health/), page.clock.fastForward(4_000)]);
    await soonSees("The node is not answering");
    served.fault = null;
    await press(page, "Try again");
    await sees(page, "54 runs");

    await node.stop();
    await press(page, "Refresh");
    await sees(page, "The node cannot be reached");
  });

  await t.test("is still offered when a proxy fails from the start", async (t) => {
    served.fault = (response) => response.writeHead(503).end("No backend");
    const { page } = await served.visit(t, "");
    await follow(page, "Runs");
    await sees(page, "A proxy answered in the node's place, with error 503");
  });
});
