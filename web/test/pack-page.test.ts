/** An auditor's work on the page, in Chromium. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { memberLogId } from "../src/chain/registry.js";
import { logIdFor } from "./support/anvil.js";
import { bytesOf } from "./support/audit/compare.js";
import { DAY, Keeper, START } from "./support/audit/keeper.js";
import {
  folderOf,
  manifestOf,
  type PackFiles,
  packOf,
  recordMarch,
  renamed,
  without,
} from "./support/audit/packs.js";
import { anchorAt, startChain } from "./support/audit/world.js";
import { needsChromium, Reader } from "./support/browser.js";

const chain = await startChain(1);
const { keeper, logId, pack } = await recordMarch(chain);
const trusted = { rpc: chain.url, "log-ids": logId };

/** Takes away the chosen files, picks a folder, and waits for the verdict's label. */
async function pick(reader: Reader, files: PackFiles): Promise<string> {
  await reader.clear();
  await reader.page.setInputFiles("#folder", folderOf(files));
  return reader.label();
}

/** The words in `selector`, with any space as a plain one. */
const words = async (reader: Reader, selector: string): Promise<string> =>
  (await reader.text(selector)).replace(/\s+/g, " ");

test("a dropped pack gives a report of its period, on the screen and on paper", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  const { page } = reader;
  await reader.set({ rpc: chain.url });
  // The names that `export` gives to runs whose ids have a colon, or differ only by case.
  const withOddNames = renamed(pack, (path) =>
    path.replace("-1042", "%3A1042").replace("refund-1113", "a~2"),
  );
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [folderOf(withOddNames)], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await session.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data });
  }
  assert.equal(await reader.label(), "Not checked");
  assert.match(await words(reader, "#headline"), /the chain has not been asked yet/);
  assert.equal(reader.requests.length, 0);
  await reader.photograph("pack-unasked");

  assert.equal(await reader.checkWith({}), "Proven");
  assert.match(
    await words(reader, "#verdict"),
    /may not be the keeper's only one.*Anyone can make such a log/,
  );
  assert.equal(await page.inputValue("#log-ids"), "");
  await reader.photograph("pack-unpinned");

  assert.equal(await reader.checkWith(trusted), "Proven");
  assert.equal(
    await words(reader, "#headline"),
    "The log is whole for 1 March 2026 to the end of 31 March 2026 (UTC).",
  );
  assert.match(
    await words(reader, "#verdict"),
    /6 runs in this period.*1 run is misdated, 1 run is still open and 1 run was abandoned/,
  );
  assert.match(await words(reader, "#misdated-runs li"), /^price-change claims an earlier time/);
  assert.equal(await words(reader, "#open-runs li"), "month-end-close");
  assert.equal(await words(reader, "#abandoned-runs li"), "refund-1077");
  assert.equal(await page.locator("#pack-runs tbody tr").count(), 6);
  assert.match(await words(reader, "#pack-runs"), /<img src=x onerror="alert\(1\)"><U\+202E>gnp\.exe/);
  assert.match(await words(reader, "#not-checked"), /runs that claim to lie outside the period \(1\)/);
  assert.ok(reader.requests.every(({ url }) => url.startsWith(chain.url)));
  assert.ok(!(await reader.text("#result")).includes(chain.url));
  await reader.photograph("pack-proven");
  assert.ok((await reader.printedPages("pack-proven")) <= 2);

  await page.setViewportSize({ width: 360, height: 740 });
  assert.ok(await reader.fitsItsWidth());
  await reader.photograph("pack-phone");
});

test("another period takes the verdict away, and then gives its own", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  const { page } = reader;
  assert.ok(!(await page.isVisible("#period")));
  await pick(reader, pack);
  assert.equal(await reader.checkWith(trusted), "Proven");

  await page.fill("#first-day", "2026-03-09");
  assert.equal(await page.locator("#verdict").count(), 0);
  await page.fill("#last-day", "2026-03-09");
  await page.press("#last-day", "Enter");
  assert.equal(await reader.label(), "Proven");
  assert.match(
    await words(reader, "#verdict"),
    /whole for 9 March 2026 \(UTC\).*You chose this period\. The pack was made for 1 March/,
  );
  assert.deepEqual(await page.locator("#pack-runs tbody th").allInnerTexts(), [
    "refund-1077",
    "price-change",
  ]);

  assert.equal(await reader.checkWith({ "last-day": "2026-04-02" }), "Invalid");
  assert.match(
    await words(reader, "#headline"),
    /^1 run has no file in this pack, which was made for another period/,
  );
  await pick(reader, packOf(keeper));
  assert.equal(await reader.checkWith({ "first-day": "2026-03-09", "last-day": "2026-12-31" }), "Proven");
  assert.match(await words(reader, "#verdict"), /as far as it is anchored\. The anchors may stop short/);
  await reader.checkWith({ "last-day": "2026-03-01" });
  assert.match(
    await words(reader, "#verdict"),
    /No audit can be made of this period.*start must be before its end/,
  );

  await reader.clear();
  assert.ok(!(await page.isVisible("#period")));
  assert.equal(await page.inputValue("#last-day"), "");
});

test("each thing that is wrong with a pack has its own words", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.set(trusted);
  const expect = async (files: PackFiles, label: string, pattern: RegExp): Promise<void> => {
    await pick(reader, files);
    assert.equal(await reader.checkWith({}), label);
    assert.match(await words(reader, "#verdict"), pattern);
  };
  const run = "runs/refund-1042.peak.jsonl";
  const runText = bytesOf(pack[run] ?? "").toString();
  const lines = keeper.logFile();

  await expect(without(pack, run), "Invalid", /1 run has no file that is up to date/);
  assert.equal(await words(reader, "#missing-runs li"), "refund-1042");
  await reader.photograph("pack-missing");
  await reader.add({ "sent-later.peak.jsonl": runText, "invoice.pdf": "Not stamped." });
  assert.equal(await reader.checkWith({}), "Proven");
  assert.match(await words(reader, "#verdict"), /says nothing of 1 other file/);
  assert.equal(await words(reader, "#other-files li"), "invoice.pdf");

  const edited = { ...pack, [run]: runText.replace("tool_call", "llm_call") };
  await expect(edited, "Invalid", /events were changed.*runs\/refund-1042\.peak\.jsonl: event 1/);
  assert.match(await words(reader, "#pack-runs tbody tr >> nth=0"), /Fails its check/);
  await reader.photograph("pack-altered");
  await reader.printedPages("pack-altered");

  const withLog = (log: typeof lines): PackFiles => ({ ...pack, "log.peaklog.jsonl": log });
  await expect(
    withLog(lines.toSpliced(2, 2)),
    "Invalid",
    /its entries are not those that were signed or anchored/,
  );
  await expect(
    withLog(lines.toSpliced(4, 1)),
    "Not checked",
    /do not show that the log is whole.*needs every anchor/,
  );
  await expect(
    withLog(lines.slice(0, -1)),
    "Unreadable",
    /log\.peaklog\.jsonl: the file ends without its checkpoint/,
  );
  await expect(without(pack, "log.peaklog.jsonl"), "Unreadable", /the pack has no log file/);
  await expect(
    { ...pack, "peaklog-pack.json": manifestOf({ to: "March" }) },
    "Unreadable",
    /peaklog-pack\.json: \$\.to must/,
  );

  // What a manifest says of pins or endpoints counts for nothing.
  const other = `0x${"12".repeat(32)}`;
  const pushy = manifestOf({
    to: "2026-04-01T00:00:00Z",
    log_id: logId,
    origin: keeper.origin,
    rpc_url: chain.url,
  });
  await reader.set({ "log-ids": other });
  await expect(
    { ...pack, "peaklog-pack.json": pushy },
    "Pending",
    /None of this log's anchors is under the expected log id/,
  );
  assert.equal(await reader.checkWith({ "log-ids": "", origin: other }), "Invalid");
  assert.match(await words(reader, "#headline"), /another log than the one that you expect/);
  assert.equal(await reader.checkWith({ origin: keeper.origin, mode: "block" }), "Not checked");
  assert.match(await words(reader, "#headline"), /cannot be finished offline/);
  assert.equal(await reader.checkWith({ mode: "none" }), "Intact, time not checked");
  assert.match(await words(reader, "#verdict"), /does not show that the log is whole/);
});

test(
  "a member's pack needs its hub's log, and a long list of runs comes in portions",
  needsChromium,
  async (t) => {
    const hub = new Keeper("hub");
    const member = new Keeper("member");
    member.now = START + 30 * DAY;
    for (let at = 0; at < 101; at++) member.step(`run-${at}`);
    member.sendHead(hub);
    const hubLogId = logIdFor(hub, await anchorAt(chain, hub, START + 40 * DAY));
    await chain.finalize();
    const reader = await Reader.open(t);
    await reader.set({ rpc: chain.url, "log-ids": memberLogId(hubLogId, member.origin, 0) });

    const files = packOf(member);
    await pick(reader, files);
    assert.equal(await reader.checkWith({}), "Not checked");
    assert.match(await words(reader, "#headline"), /the hub's log is missing/);
    await reader.add({ "hub.peaklog.jsonl": bytesOf(hub.logFile()) });
    assert.equal(await reader.checkWith({}), "Proven");
    await pick(reader, { ...files, "hub-1.peaklog.jsonl": hub.logFile() });
    assert.equal(await reader.checkWith({}), "Proven");

    const ownLogId = await reader.page.inputValue("#log-ids");
    assert.equal(await reader.checkWith({ "log-ids": hubLogId }), "Not checked");
    assert.match(await words(reader, "#headline"), /log id that you entered is the hub's/);
    assert.equal(await reader.checkWith({ "log-ids": ownLogId }), "Proven");

    assert.match(await words(reader, "#pack-runs"), /This list shows 100 of 101/);
    await reader.page.press("#pack-runs button", "Enter");
    assert.equal(await reader.page.locator("#pack-runs tbody tr").count(), 101);
    await reader.printedPages("pack-long");

    const loose = {
      "acme.peaklog.jsonl": bytesOf(member.logFile()),
      "hub.peaklog.jsonl": bytesOf(hub.logFile()),
    };
    assert.equal(await reader.choose(loose), "Proven");
    assert.match(
      await words(reader, "#verdict"),
      /The log is whole, as far as it is anchored\..*No run files were given/,
    );
    assert.equal(await reader.choose({ "acme.peaklog (1).jsonl": bytesOf(hub.logFile()) }), "Not checked");
    assert.match(await words(reader, "#verdict"), /is a whole log.*ends in \.peaklog\.jsonl/);
  },
);

test("the label of a pack says when its chain is only for tests", needsChromium, async (t) => {
  const dev = await startChain(31_337);
  const reader = await Reader.open(t);
  await pick(reader, (await recordMarch(dev)).pack);
  assert.equal(await reader.checkWith({ rpc: dev.url }), "Proven on a test chain only");
});
