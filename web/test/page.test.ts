/** The page as its readers meet it: from disk, in Chromium, against Anvil. */
import assert from "node:assert/strict";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hash, type Hex } from "../src/bytes.js";
import { verify } from "../src/index.js";
import type { Json } from "../src/json.js";
import { buildPage, PAGE_PATH } from "../tools/page.js";
import { Anvil, type Block, logIdFor } from "./support/anvil.js";
import { stampWithBinary } from "./support/binary.js";
import { needsChromium, Reader } from "./support/browser.js";
import { needsPeaklog, scratchFolder } from "./support/environment.js";
import { type Entry, jsonLines, TestLog } from "./support/log.js";
import { serve } from "./support/server.js";

const CONTRACT = "The supplier delivers by 31 March.\n";
const HOSTILE = '<img src=x onerror=alert(1)></bdi><script>alert(2)</script>\u202e\u0007"';

const [chain, dev] = await Promise.all([Anvil.start(1), Anvil.start()]);
const log = new TestLog("page", { name: "Example records", schemes: ["ed25519", "ml-dsa-44"] });
log.pad(313);
const stamp = log.stamp(Buffer.from(CONTRACT));
const large = Buffer.alloc(9 << 20, "peaklog");
const largeStamp = log.stamp(large);
log.pad(180);
const unanchored = JSON.stringify(log.receipt(stamp));
const anchor = await chain.anchor(log);
await chain.finalize();
const unproved = JSON.stringify(log.receipt(stamp));
const blockHash = await chain.addEvidence(log);
const receipt = JSON.stringify(log.receipt(stamp));
const pair = { "contract.pdf": CONTRACT, "contract.pdf.peak.json": receipt };
const rpc = `${chain.url}/?key=SECRET`;

test("the committed page is what the source builds", async () => {
  assert.ok(readFileSync(PAGE_PATH, "utf8") === (await buildPage()), "run `npm run build:page` in web/");
});

test("a file is proven with its block, and nothing of it leaves the browser", needsChromium, async (t) => {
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
  assert.deepEqual(
    [...new Set(methods)],
    ["eth_chainId", "eth_getBlockByNumber", "eth_getStorageAt", "eth_getLogs"],
  );
  assert.ok(!reader.requests.some(({ body }) => body.includes((stamp.subject.digest as Hex).slice(2))));

  const [made] = await chain.call<{ blockNumber: Hex; transactionHash: Hex }[]>("eth_getLogs", {
    fromBlock: "0x0",
    topics: [hash("keccak256", Buffer.from("Anchored(bytes32,uint64,bytes32)")), logIdFor(log, anchor)],
  });
  assert.match(
    await reader.text("#verdict"),
    new RegExp(`anchored, in block ${Number(made?.blockNumber)}\\.`),
  );
  assert.match(
    await reader.text("#details"),
    new RegExp(`Transaction\\s+${made?.transactionHash ?? "none"}`),
  );
  assert.equal(await reader.printedPages("proven"), 1);
});

test("no endpoint is asked before Check, and no verdict outlives its inputs", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.set({ rpc });
  assert.equal(await reader.add(pair), "Not checked");
  assert.equal(reader.requests.length, 0);
  await reader.page.getByRole("button", { name: "Ask the endpoint now" }).click();
  assert.equal(await reader.label(), "Proven");

  const changes = { origin: log.origin, "log-ids": logIdFor(log, anchor), rpc: chain.url, mode: "latest" };
  for (const [id, value] of Object.entries(changes)) {
    await reader.set({ [id]: value });
    assert.equal(await reader.page.locator("#verdict").count(), 0, id);
    assert.match(await reader.checkWith({}), /^Proven/);
  }
  reader.requests.length = 0;
  assert.equal(await reader.add({ "contract.pdf.peak.json": receipt }), "Not checked");
  assert.equal(reader.requests.length, 0);

  // An answer that is on its way when a setting changes is thrown away.
  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  const slow = await serve((_, response) => released.then(() => response.writeHead(403).end()));
  await reader.set({ rpc: slow });
  const asked = reader.page.waitForRequest(`${slow}/`);
  await reader.page.press("#rpc", "Enter");
  await asked;
  await reader.set({ origin: "" });
  const answered = reader.page.waitForEvent("requestfailed");
  release();
  await answered;
  assert.match(await reader.text("#result"), /^You have changed something/);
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

test("each failure has its own sentence, which names its file or field", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  const says = async (label: string, expected: string, words: RegExp): Promise<void> => {
    assert.equal(label, expected);
    assert.match(await reader.text("#verdict"), words);
  };
  const withReceipt = (text: string | Buffer): Promise<string> =>
    reader.add({ "contract.pdf.peak.json": text });
  await reader.set({ rpc });
  await says(
    await reader.choose({ "contract.pdf": CONTRACT }),
    "No receipt",
    /add the receipt for contract.pdf/,
  );
  await says(
    await withReceipt(unanchored),
    "Pending",
    /peak.json was made before the record had a proven time/,
  );
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "none yet"]);
  await says(await withReceipt(receipt.slice(0, 500)), "Unreadable", /peak.json is cut short.*500 bytes/s);
  await reader.photograph("cut");
  await says(await withReceipt(""), "Unreadable", /peak.json is empty/);
  await says(
    await withReceipt("<html>Sign in</html>"),
    "Unreadable",
    /peak.json is damaged, or is no receipt/,
  );
  await says(
    await withReceipt(receipt.replace("receipt/1", "receipt/2")),
    "Not checked",
    /needs a newer version/,
  );
  const forged = log.receipt(stamp);
  (forged.checkpoint as { envelope: { signatures: Json[] } }).envelope.signatures.pop();
  await says(
    await withReceipt(JSON.stringify(forged)),
    "Invalid",
    /signatures in contract.pdf.peak.json do not/,
  );
  await withReceipt(receipt.replace(`"time":${anchor.time}`, '"time":1000'));
  await says(await reader.checkWith({}), "Invalid", /names an anchor that Ethereum does not confirm/);
  assert.deepEqual(await reader.steps(), ["holds", "holds", "holds", "broken"]);

  const savedAgain = `\ufeff${JSON.stringify(JSON.parse(receipt), null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`;
  await withReceipt(Buffer.from(savedAgain, "utf16le"));
  const copied = ` ${log.origin.slice(2, 40).toUpperCase()} \u200b${log.origin.slice(40)} `;
  assert.equal(await reader.checkWith({ origin: copied }), "Proven");
  await says(
    await reader.checkWith({ origin: blockHash }),
    "Another log",
    /not from the log that you expect.*“Expected log”/s,
  );
  assert.deepEqual(await reader.steps(), [
    "holds",
    "another log",
    "not checked",
    "not checked",
    "not checked",
  ]);
  await reader.photograph("another-log");
  await says(await reader.checkWith({ origin: "0x12" }), "Not checked", /“Expected log” is too short/);
  assert.equal(await reader.page.getAttribute("#origin", "aria-invalid"), "true");
  await says(
    await reader.checkWith({ origin: "", "log-ids": blockHash }),
    "Another log id",
    /“Expected log ids”, and waiting will not/,
  );
  await says(await reader.checkWith({ "log-ids": log.origin }), "Another log id", /is an origin/);
  await says(await reader.checkWith({ "log-ids": "," }), "Not checked", /“Expected log ids” is too short/);
  await says(
    await reader.checkWith({ "log-ids": "", key: blockHash }),
    "Not checked",
    /key that you expect is not in/,
  );
  await says(
    await reader.checkWith({ key: "", rpc: "localhost" }),
    "Not checked",
    /“Blockchain endpoint” is not a web address/,
  );
  await says(
    await reader.checkWith({ rpc: dev.url }),
    "Not checked",
    /endpoint is for Anvil, but .* is anchored on Ethereum/,
  );
  await reader.photograph("another-chain");

  await says(
    await reader.add({ "contract.pdf": CONTRACT.replace("31", "30") }),
    "Invalid",
    /contract.pdf is not the file/,
  );
  assert.deepEqual(await reader.steps(), ["broken", "not checked", "not checked", "not checked"]);
  await says(
    await reader.add({ "contract.pdf": CONTRACT.replace("\n", "\r\n") }),
    "Invalid",
    /differs only by its Windows line endings/,
  );
  await reader.set({ rpc });
  assert.equal(await reader.choose({ "renamed.txt": receipt }), "Proven for the fingerprint alone");
  await says(await reader.add({ "other.pdf": "other" }), "Invalid", /other.pdf is not the file/);
});

test("offline, it names the block to look up, and never its hash", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  const number = Number((await chain.call<Block>("eth_getBlockByHash", blockHash, false)).number);
  const block = `block ${number} of Ethereum`;
  const keepsTheHashBack = async (): Promise<void> => {
    assert.ok(!(await reader.page.content()).includes(blockHash.slice(2)));
  };
  await reader.choose(pair);
  await reader.page.getByRole("button", { name: "Check offline instead" }).click();
  assert.equal(
    await reader.page.getByLabel(`Hash of ${block}`).and(reader.page.locator(":focus")).count(),
    1,
  );
  assert.equal(await reader.checkWith({}), "Not checked");
  assert.match(await reader.text("#headline"), new RegExp(`^Look up ${block}`));
  await keepsTheHashBack();
  await reader.photograph("offline");
  assert.equal(await reader.checkWith({ "block-hash-0": log.origin }), "Not checked");
  assert.match(await reader.text("#verdict"), new RegExp(`does not fit.*the hash of ${block} itself`, "s"));
  await keepsTheHashBack();
  const { message } = await verify(receipt, { block: { chainId: 1, hash: log.origin } });
  assert.ok(message.includes(block) && !message.includes("0x"));

  assert.equal(await reader.checkWith({ "block-hash-0": blockHash }), "Proven");
  assert.match(await reader.text("#details"), new RegExp(`Confirmed by\\s+${block}`));
  assert.equal(await reader.printedPages("offline"), 1);
  assert.equal(await reader.add({ "contract.pdf.peak.json": unproved }), "Not checked");
  assert.match(await reader.text("#headline"), /cannot be checked offline/);

  assert.equal(await reader.checkWith({ mode: "none" }), "Not checked");
  assert.match(await reader.text("#headline"), /“Expected log” is needed/);
  assert.equal(await reader.checkWith({ origin: log.origin }), "Intact, time not checked");
  assert.equal(reader.requests.length, 0);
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
    assert.equal(await reader.page.locator("#result :is(img, script, a)").count(), 0);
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
  assert.match(await reader.text("#headline"), /^contract.pdf could not be opened/);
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
  assert.equal(await reader.label(), "No receipt");
  await reader.add({ "receipt.json": JSON.stringify(log.receipt(largeStamp)) });
  assert.equal(await reader.checkWith({}), "Proven");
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
    const folder = scratchFolder();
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
    assert.equal(await reader.checkWith({ mode: "block", "block-hash-0": block }), proven);
  },
);
