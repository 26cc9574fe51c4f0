/** The page with a whole delivery: a folder, or many files and receipts. */
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { PAGE_PATH } from "../tools/page.js";
import { Anvil } from "./support/anvil.js";
import { needsChromium, Reader } from "./support/browser.js";
import { scratchFolder } from "./support/environment.js";
import { jsonLines, TestLog } from "./support/log.js";
import { serve } from "./support/server.js";

const HOSTILE = "<img src=x onerror=alert(1)>\u202e.pdf";
const NAMES = ["lease.pdf", "annex.pdf", "minutes.pdf", "invoice.pdf", "résumé.pdf", "draft.pdf", HOSTILE];

const chain = await Anvil.start(1);
const log = new TestLog("delivery", { name: "Example records" });
const stamps = NAMES.map((name) => log.stamp(Buffer.from(name)));
const run = log.run([{ kind: "run_open" }, { kind: "llm_call", content: { input: "Review it." } }], {
  id: "review",
});
await chain.anchor(log);
await chain.finalize();
const blockHash = await chain.addEvidence(log);

/** Each file's contents are its name. */
const receiptOf = (name: string): string =>
  JSON.stringify(log.receipt(stamps[NAMES.indexOf(name)] ?? assert.fail(name)));
const pairOf = (name: string): Record<string, string> => ({
  [name]: name,
  [`${name}.peak.json`]: receiptOf(name),
});

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = join(scratchFolder(), "delivery");
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

/** `path: result` for each row. */
async function rows({ page }: Reader): Promise<string[]> {
  const names = await page.locator("#records tbody th > bdi").allInnerTexts();
  const states = await page.locator("#records .state").allInnerTexts();
  return names.map((name, at) => `${name.normalize()}: ${states[at] ?? ""}`);
}

test("a folder gives a row for each record, a total, and what is missing", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  const folder = folderOf({
    ...pairOf("lease.pdf"),
    "lease.pdf.old1.peak.json": receiptOf("draft.pdf"),
    "._lease.pdf.peak.json": Buffer.from([0, 5, 22, 7, 0]),
    ".DS_Store": "",
    "annex.pdf": "changed",
    "receipts/annex.pdf.peak.json": receiptOf("annex.pdf"),
    "minutes.pdf.peak.json": receiptOf("minutes.pdf"),
    "Invoice 7.pdf": "invoice.pdf",
    "invoice.pdf.peak (1).json": receiptOf("invoice.pdf"),
    ["résumé.pdf".normalize("NFD")]: "changed",
    "résumé.pdf.PEAK.JSON": receiptOf("résumé.pdf"),
    "cut.pdf": "cut",
    "cut.pdf.peak.json": receiptOf("lease.pdf").slice(0, 99),
    "runs/review.peak.jsonl": jsonLines(log.runFile(run)),
    "runs/prompt.txt": "Review it.",
    // Evidence in a stamped file's place, with that file's receipt deleted, must not pass for it.
    "figures.json": jsonLines(log.runFile(run)),
  });
  await reader.page.setInputFiles("#folder", folder);
  await reader.label();
  assert.equal(await reader.checkWith({ rpc: chain.url, origin: log.origin }), "Not all valid");
  assert.deepEqual(await rows(reader), [
    "annex.pdf: Invalid",
    "résumé.pdf: Invalid",
    "cut.pdf: Unreadable",
    "minutes.pdf.peak.json: File missing",
    "figures.json: No receipt",
    "Invoice 7.pdf: Proven",
    "lease.pdf: Proven",
    "runs/review.peak.jsonl: Proven",
    "runs/prompt.txt: Matches",
    "lease.pdf.old1.peak.json: Earlier receipt",
  ]);
  const verdict = await reader.text("#verdict");
  assert.match(verdict, /3 of 8 records are proven/);
  assert.match(verdict, /Total: 2 invalid, 1 unreadable, 1 file missing, 1 without a receipt, 3 proven\./);
  assert.match(verdict, /Missing files: minutes.pdf\.\s+Missing receipts, for: figures.json\./);
  assert.match(await reader.text("#records"), /anchored in block \d+ of Ethereum/);
  assert.match(await reader.text("#details"), /passed over.*DS_Store/s);
  assert.equal(reader.requests.filter(({ body }) => body.includes("eth_getStorageAt")).length, 1);
  await reader.photograph("many");
  assert.equal(await reader.printedPages("many"), 1);

  await reader.page.getByRole("button", { name: "Details of delivery/runs/review" }).press("Enter");
  await reader.page.getByText("prompt.txt is exactly").and(reader.page.locator("#verdict *")).waitFor();
  await reader.page.getByRole("button", { name: "Back to all records" }).press("Enter");
  assert.match((await reader.page.getAttribute(":focus", "aria-label")) ?? "", /review/);
  await reader.page.setViewportSize({ width: 340, height: 700 });
  assert.ok(await reader.fitsItsWidth());
  await reader.photograph("many-phone");
});

test("files added one by one find their own receipts", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  await reader.add(pairOf("lease.pdf"));
  assert.equal(await reader.add({ [HOSTILE]: HOSTILE }), "Incomplete");
  assert.deepEqual(await rows(reader), [
    "<img src=x onerror=alert(1)><U+202E>.pdf: No receipt",
    "lease.pdf: Not checked",
  ]);
  assert.equal(await reader.add({ "receipt.txt": receiptOf(HOSTILE) }), "Not checked");
  assert.equal(await reader.checkWith({ rpc: chain.url }), "All proven");
  assert.match(await reader.text("#headline"), /^All 2 records existed by/);
  assert.equal(await reader.page.locator("main img").count(), 0);

  await reader.page.getByRole("button", { name: "Remove lease.pdf", exact: true }).click();
  assert.equal(await reader.label(), "Incomplete");
  assert.equal(
    await reader.choose({ "annex.pdf": "annex.pdf", "lease.pdf.peak.json": receiptOf("lease.pdf") }),
    "Incomplete",
  );
});

test("a dropped folder is read to its end, and can be checked offline", needsChromium, async (t) => {
  // A browser hands over a folder's entries a hundred at a time.
  const litter = Object.fromEntries(Array.from({ length: 110 }, (_, at) => [`.peaklog-tmp${at}`, ""]));
  const inner = { "in/annex.pdf": "annex.pdf", "in/annex.pdf.peak.json": receiptOf("annex.pdf") };
  const data = {
    items: [],
    files: [folderOf({ ...litter, ...pairOf("lease.pdf"), ...inner })],
    dragOperationsMask: 1,
  };
  const html = { "content-type": "text/html" };
  const served = await serve((_, response) => response.writeHead(200, html).end(readFileSync(PAGE_PATH)));

  // Chromium lists a folder in one way for a page from a server, and in another for one from disk.
  for (const url of [served, undefined]) {
    const reader = await Reader.open(t, { url });
    const browser = await reader.page.context().newCDPSession(reader.page);
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data });
    }
    assert.equal(await reader.label(), "Not checked");
    assert.match(await reader.text("#chosen"), /^delivery\/\s+114 files/);
    await reader.photograph("many-unchecked");
    assert.equal(await reader.checkWith({ mode: "block", "block-hash-0": blockHash }), "All proven");
    assert.deepEqual(await rows(reader), ["in/annex.pdf: Proven", "lease.pdf: Proven"]);
    await reader.photograph("many-proven");
  }
});
