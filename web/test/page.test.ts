/** The page as its readers meet it: from disk, in Chromium, against Anvil. */
import assert from "node:assert/strict";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hash, type Hex } from "../src/bytes.js";
import type { JsonObject } from "../src/json.js";
import { buildPage, PAGE_PATH } from "../tools/page.js";
import { Anvil } from "./support/anvil.js";
import { stampWithBinary } from "./support/binary.js";
import { needsChromium, Reader } from "./support/browser.js";
import { needsPeaklog, scratchFolder } from "./support/environment.js";
import { type Entry, jsonLines, type Step, TestLog } from "./support/log.js";
import { serve } from "./support/server.js";

const CONTRACT = "The supplier delivers by 31 March.\n";
const HOSTILE = '<img src=x onerror=alert(1)></bdi><script>alert(2)</script>\u202e\u0007"';
const STEPS: Step[] = [
  {
    kind: "run_open",
    body: { principal: "release-agent", on_behalf_of: "legal", purpose: "Review the contract" },
  },
  { kind: "llm_call", body: { model: "m-1" }, content: { input: "Summarise it.", output: { words: 12 } } },
  { kind: "human_approval", body: { decision: { effect: "allow", rule: "four-eyes" } } },
  { kind: "commit", body: { subject: { commit: "91ce3a7" } } },
];

const chain = await Anvil.start(1);
const log = new TestLog("page", { name: "Example records", schemes: ["ed25519", "ml-dsa-44"] });
log.pad(313);
const stamp = log.stamp(Buffer.from(CONTRACT));
const large = Buffer.alloc(9 << 20, "peaklog");
const largeStamp = log.stamp(large);
const run = log.run(STEPS, { id: "contract-review" });
const longRun = log.run(log.random.times(260, () => ({ kind: "tool_call" })));
log.pad(180);
const unanchored = JSON.stringify(log.receipt(stamp));
const anchor = await chain.anchor(log);
await chain.finalize();
const blockHash = await chain.addEvidence(log);
const receipt = JSON.stringify(log.receipt(stamp));
const pair = { "contract.pdf": CONTRACT, "contract.pdf.peak.json": receipt };
const rpc = `${chain.url}/?key=SECRET`;

test("the committed page is what the source builds", async () => {
  assert.ok(readFileSync(PAGE_PATH, "utf8") === (await buildPage()), "run `npm run build:page` in web/");
});

test("a file is proven, and only a slot's number leaves the browser", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.photograph("empty");
  assert.equal(await reader.choose(pair), "Not checked");
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "not checked"]);
  await reader.photograph("no-endpoint");
  await reader.page.getByRole("button", { name: /public endpoint for Ethereum/ }).click();
  assert.match(await reader.page.inputValue("#rpc"), /^https:/);
  assert.equal(reader.requests.length, 0);

  assert.equal(await reader.checkWith({ rpc: chain.url, origin: log.origin }), "Proven");
  const clock = new Date(anchor.time * 1000).toISOString().slice(11, 19);
  assert.match(await reader.text("#headline"), new RegExp(`^contract.pdf existed by\\s.* ${clock}\\sUTC`));
  assert.match(await reader.text("#verdict"), /on Ethereum/);
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "holds"]);
  assert.match(await reader.text("#not-checked"), /only history/);
  assert.doesNotMatch(await reader.text("#not-checked"), /Who keeps/);
  await reader.photograph("proven");

  assert.deepEqual([...new Set(reader.requests.map(({ url }) => url))], [`${chain.url}/`]);
  const methods = reader.requests.map(({ body }) => (JSON.parse(body) as { method: string }).method);
  assert.deepEqual(methods, [
    "eth_chainId",
    "eth_getBlockByNumber",
    "eth_getBlockByNumber",
    "eth_getStorageAt",
  ]);
});

test("a hub's anchor and a stamp's binding are put into words", needsChromium, async (t) => {
  const hub = new TestLog("page's hub");
  const member = new TestLog("page's member");
  const file = Buffer.from(CONTRACT);
  const bound = member.stamp(file);
  const unbound = member.stamp(file, "blake3", null);
  const grafted = member.stamp(file, "blake3", log.origin);
  member.sendHead(hub);
  await chain.anchor(hub);
  await chain.finalize();
  const reader = await Reader.open(t);
  await reader.set({ rpc });
  const choose = (entry: Entry): Promise<string> =>
    reader.choose({ ...pair, "contract.pdf.peak.json": JSON.stringify(member.receipt(entry)) });

  assert.equal(await choose(bound), "Proven");
  assert.match(await reader.text("#verdict"), /through a hub.*is bound to this log/s);
  assert.match(await reader.text("#path"), /The hub's anchor on Ethereum/);
  assert.match(await reader.text("#details"), new RegExp(hub.origin));
  assert.equal(await choose(unbound), "Proven");
  assert.match(await reader.text("#verdict"), /is not bound to this log/);
  assert.equal(await choose(grafted), "Invalid");
  assert.deepEqual((await reader.steps()).slice(0, 3), ["holds", "broken", "not checked"]);
});

test("pending, tampered and unreadable are told apart", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.set({ rpc });
  assert.equal(await reader.choose({ ...pair, "contract.pdf.peak.json": unanchored }), "Pending");
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "none yet"]);
  await reader.photograph("pending");
  assert.equal(await reader.choose({ "contract.pdf.peak.json": receipt }), "Proven");
  assert.equal(await reader.choose({ "contract.pdf": CONTRACT.replace("31", "30") }), "Invalid");
  assert.deepEqual(await reader.steps(), ["broken", "not checked", "not checked", "not checked"]);
  await reader.photograph("tampered");

  const backdated = receipt.replace(`"time":${anchor.time}`, '"time":1000');
  assert.equal(await reader.choose({ ...pair, "contract.pdf.peak.json": backdated }), "Invalid");
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "broken"]);
  assert.equal(await reader.choose({ "renamed.txt": receipt }), "Proven for the fingerprint alone");
  assert.equal(await reader.checkWith({ origin: blockHash }), "Invalid");
  assert.equal(await reader.checkWith({ origin: "0x12" }), "Unreadable");
  await reader.set({ origin: "" });
  assert.equal(await reader.choose({ "cut.peak.json": receipt.slice(0, 500) }), "Unreadable");
});

test("offline, without time, and on a test chain", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.choose(pair);
  assert.equal(
    await reader.checkWith({ rpc, mode: "block", "chain-id": "1", "block-hash": blockHash }),
    "Proven",
  );
  assert.equal(await reader.checkWith({ mode: "none", origin: log.origin }), "Intact, time not checked");
  assert.equal(reader.requests.length, 0);

  const [dev, devLog] = [await Anvil.start(), new TestLog("dev")];
  const entry = devLog.stamp(Buffer.from(CONTRACT));
  await dev.anchor(devLog);
  await reader.set({ mode: "rpc", rpc: dev.url, origin: "" });
  const label = await reader.choose({ a: CONTRACT, b: JSON.stringify(devLog.receipt(entry)) });
  assert.equal(label, "Proven on a test chain only");
});

test("a run is a timeline, with the broken event marked", needsChromium, async (t) => {
  const reader = await Reader.open(t, { colorScheme: "dark" });
  const [all, broken] = [reader.page.locator("#events li"), reader.page.locator('#events [data-tone="bad"]')];
  await reader.set({ rpc });
  const documents = log.runFile(run);
  assert.equal(await reader.choose({ "run.peak.jsonl": jsonLines(documents) }), "Proven");
  assert.deepEqual([await all.count(), await broken.count()], [4, 0]);
  await reader.photograph("run-dark");
  await reader.page.emulateMedia({ colorScheme: "light" });
  assert.equal(
    await reader.choose({ "run.peak.jsonl": jsonLines(documents).replace("allow", "deny") }),
    "Invalid",
  );
  assert.match(await broken.innerText(), /Event 2 human_approval\s+Broken/);
  await reader.photograph("run-broken");

  const long = log.runFile(longRun);
  (long[251]?.event as JsonObject).source = "someone else";
  assert.equal(await reader.choose({ "long.peak.jsonl": jsonLines(long) }), "Invalid");
  assert.match(await broken.innerText(), /^Event 250 /);
  assert.match(await reader.text("#events"), /150 events not shown[^]*9 events not shown/);
  await reader.page.getByRole("button", { name: "Show the next 100" }).click();
  await reader.page.getByText("50 events not shown", { exact: true }).waitFor();
  assert.equal(await all.count(), 203);
});

test("disclosed content is compared with its event", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.set({ rpc });
  assert.equal(
    await reader.choose({ "event.peak.json": JSON.stringify(log.receipt(run.event(1))) }),
    "Proven",
  );
  assert.equal(await reader.choose({ prompt: "Summarise it." }, "[name=input]"), "Proven");
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "holds", "holds"]);
  await reader.photograph("event");
  assert.equal(await reader.choose({ answer: '{"words": 13}' }, "[name=output]"), "Invalid");
  assert.deepEqual((await reader.steps()).slice(0, 2), ["holds", "broken"]);
});

test("a record's text stays text, even at phone width", needsChromium, async (t) => {
  const reader = await Reader.open(t, { viewport: { width: 320, height: 640 } });
  const nasty = new TestLog("hostile", { name: HOSTILE });
  const body = { [HOSTILE]: HOSTILE, link: "javascript:alert(3)", wide: "W".repeat(5000) };
  const made = nasty.run([{ kind: HOSTILE, body, content: { [HOSTILE]: "x" } }], { id: HOSTILE });
  await reader.set({ mode: "none", origin: nasty.origin });
  for (const documents of [nasty.runFile(made), [nasty.receipt(made.event(0))]]) {
    assert.equal(
      await reader.choose({ [HOSTILE.replaceAll("/", "")]: jsonLines(documents) }),
      "Intact, time not checked",
    );
    await reader.page.getByText("Whole event").click();
    await reader.page.waitForSelector("pre");
    const text = await reader.text("main");
    assert.ok(text.includes("<img src=x onerror=alert(1)></bdi><script>alert(2)</script><U+202E><U+0007>"));
    assert.ok(!text.includes("\u202e") && !text.includes("\u0007"));
    assert.equal(await reader.page.locator("main :is(img, script, a)").count(), 0);
    assert.ok(await reader.fitsItsWidth());
  }
  await reader.photograph("hostile");
  assert.equal(reader.requests.length, 0);
});

test(
  "when served, it says so, and its policy refuses markup and foreign styles",
  needsChromium,
  async (t) => {
    const html = { "content-type": "text/html" };
    const url = await serve((_, response) => response.writeHead(200, html).end(readFileSync(PAGE_PATH)));
    const reader = await Reader.open(t, { url });
    assert.ok(await reader.page.isVisible("#served"));
    await reader.set({ rpc });
    assert.equal(await reader.choose(pair), "Proven");
    assert.ok(await reader.page.isHidden("#tabs"), "only a node's page offers the console");
    await assert.rejects(reader.page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
    await assert.rejects(
      reader.page.addStyleTag({ content: "p { display: none }" }),
      /Content Security Policy/,
    );
    reader.problems.length = 0;
  },
);

test("on a phone, by keyboard alone", needsChromium, async (t) => {
  const reader = await Reader.open(t, { viewport: { width: 375, height: 700 } });
  const { page } = reader;
  const focused = (): Promise<string> => page.evaluate("document.activeElement.id");
  const chooser = page.waitForEvent("filechooser");
  await page.keyboard.press("Tab");
  assert.equal(await focused(), "files");
  await page.keyboard.press("Space");
  const folder = scratchFolder();
  for (const [name, contents] of Object.entries(pair)) writeFileSync(join(folder, name), contents);
  await (await chooser).setFiles(Object.keys(pair).map((name) => join(folder, name)));
  assert.equal(await reader.label(), "Not checked");
  assert.equal(await focused(), "verdict");

  for (let presses = 0; presses < 8 && (await focused()) !== "rpc"; presses++)
    await page.keyboard.press("Shift+Tab");
  await page.keyboard.type(`${chain.url}\n`);
  assert.equal(await reader.label(), "Proven");
  assert.ok(await reader.fitsItsWidth());
  await reader.photograph("phone");

  writeFileSync(join(folder, "contract.pdf"), CONTRACT.replace("31", "30"));
  utimesSync(join(folder, "contract.pdf"), 1, 1);
  assert.equal(
    await reader.checkWith({}),
    "Not checked",
    "a file that changed on disk is not proven from memory",
  );
});

test("files can be dropped one by one, and a large one is read in pieces", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.set({ rpc });
  await reader.page.evaluate(`{
    const read = Blob.prototype.arrayBuffer;
    Blob.prototype.arrayBuffer = function () { window.most = Math.max(window.most ?? 0, this.size); return read.call(this); };
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["peaklog".repeat(${large.length}).slice(0, ${large.length})], "video.mp4"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }`);
  await reader.page.getByText("Now add this file's receipt.").waitFor();
  assert.equal(await reader.choose({ "receipt.json": JSON.stringify(log.receipt(largeStamp)) }), "Proven");
  assert.equal(await reader.page.evaluate("window.most"), 1 << 20);
});

test("the printed page has the result and no endpoint", needsChromium, async (t) => {
  const reader = await Reader.open(t, { viewport: { width: 700, height: 900 }, colorScheme: "dark" });
  await reader.choose(pair);
  await reader.page.emulateMedia({ media: "print" });
  assert.doesNotMatch(await reader.text("body"), /Fill in/);
  const refusing = await serve((_, response) => response.writeHead(403).end("SECRET"));
  for (const [url, label] of [
    [`${refusing}/SECRET`, "Not checked"],
    [rpc, "Proven"],
  ] as const) {
    await reader.page.emulateMedia({ media: "screen" });
    assert.equal(await reader.checkWith({ rpc: url }), label);
    await reader.page.emulateMedia({ media: "print" });
    const printed = await reader.text("body");
    assert.doesNotMatch(printed, /SECRET|127\.0\.0\.1/);
    assert.ok(printed.includes(log.origin) && printed.includes("What was not checked"));
    assert.equal(await reader.page.locator("input:visible, button:visible").count(), 0);
  }
  await reader.photograph("print");
});

const needsBoth = { skip: needsChromium.skip || needsPeaklog().skip };

test(
  "a receipt from the peaklog binary is proven, online and from its own evidence",
  needsBoth,
  async (t) => {
    const [dev, folder] = [await Anvil.start(), scratchFolder()];
    const origin = await stampWithBinary(folder, dev);
    const read = (name: string): string => readFileSync(join(folder, name), "utf8");
    const made = read("report.pdf.peak.json");
    const reader = await Reader.open(t);
    await reader.set({ rpc: dev.url, origin });
    const proven = "Proven on a test chain only";
    assert.equal(
      await reader.choose({ "report.pdf": read("report.pdf"), "report.pdf.peak.json": made }),
      proven,
    );

    const { anchors } = JSON.parse(made) as { anchors: [{ evidence: { header: Hex } }] };
    const block = hash("keccak256", anchors[0].evidence.header);
    assert.notEqual(await dev.call("eth_getBlockByHash", block, false), null);
    assert.equal(await reader.checkWith({ mode: "block", "chain-id": "31337", "block-hash": block }), proven);
  },
);
