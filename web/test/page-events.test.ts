/** The page with a run or one of its events: the timeline, and comparing a prompt. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { Anvil } from "./support/anvil.js";
import { needsChromium, Reader } from "./support/browser.js";
import { jsonLines, type RunLine, type Step, TestLog } from "./support/log.js";
import { rehash } from "./support/tamper.js";

const PROMPT = "Summarise it.\nBe brief.";
/** As much as one event's printout has to hold. */
const MANY_FIELDS = Object.fromEntries(
  Array.from({ length: 9 }, (_, at) => [`note_${at}`, "a few words ".repeat(at % 3 === 0 ? 30 : 2)]),
);
const STEPS: Step[] = [
  {
    kind: "run_open",
    body: { principal: "release-agent", on_behalf_of: "legal", purpose: "Review the contract" },
  },
  {
    kind: "llm_call",
    body: { model: "m-1", ...MANY_FIELDS },
    content: { input: PROMPT, output: { words: 12 } },
  },
  { kind: "human_approval", body: { decision: { effect: "allow", rule: "four-eyes" } } },
  { kind: "commit", body: { subject: { commit: "91ce3a7" } } },
];

const chain = await Anvil.start(1);
const log = new TestLog("events", { name: "Example records" });
const run = log.run(STEPS, { id: "contract-review" });
const longRun = log.run(log.random.times(260, () => ({ kind: "tool_call" })));
await chain.anchor(log);
await chain.finalize();
const rpc = chain.url;

test("a run is a timeline, which marks the damage and nothing beside it", needsChromium, async (t) => {
  const reader = await Reader.open(t, { colorScheme: "dark" });
  const all = reader.page.locator("#events li");
  const broken = reader.page.locator('#events [data-tone="bad"]');
  const follow = async (link: string): Promise<string> => {
    await reader.page.locator("#verdict").getByRole("link", { name: link, exact: true }).click();
    return reader.text("#events li:focus");
  };
  await reader.set({ rpc });
  assert.equal(await reader.choose({ "run.peak.jsonl": jsonLines(log.runFile(run)) }), "Proven");
  assert.deepEqual([await all.count(), await broken.count()], [4, 0]);
  await reader.photograph("run-dark");
  await reader.page.emulateMedia({ colorScheme: "light" });

  const long = log.runFile(longRun);
  assert.equal(await reader.choose({ "long.peak.jsonl": jsonLines(long) }), "Proven");
  assert.equal(await reader.printedPages("run"), 1);
  await reader.page.getByLabel("Print the events").check();
  assert.ok((await reader.printedPages("run-events")) > 2);
  await reader.page.getByRole("button", { name: "Show the next 100" }).click();
  await reader.page.getByText("60 events not shown", { exact: true }).waitFor();
  await reader.page.getByLabel("Go to event").fill("240");
  await reader.page.keyboard.press("Enter");
  assert.match(await reader.text("#events li:focus"), /^Event 240 /);
  assert.equal(await all.count(), 207);

  const edited = long[251] as RunLine;
  edited.event.source = "someone else";
  rehash(edited);
  assert.equal(await reader.add({ "long.peak.jsonl": jsonLines(long.toSpliced(3, 1)) }), "Invalid");
  assert.match(
    await reader.text("#verdict"),
    /Event 2 is missing.\s+Event 250 was changed.\s+Every other event/,
  );
  assert.equal(await broken.count(), 2);
  assert.equal(await follow("Event 2"), "Event 2 is missing.");
  assert.match(await reader.text("#events li:focus + li"), /^Event 3 tool_call\s+Claimed/);
  assert.match(await follow("Event 250"), /^Event 250 tool_call\s+Event 250 was changed/);
  assert.equal(await reader.printedPages("run-broken"), 1);

  assert.equal(await reader.add({ "long.peak.jsonl": jsonLines(long.slice(0, 4)) }), "Invalid");
  assert.match(await reader.text("#headline"), /ends before the run does/);
  assert.equal(await follow("Events 3 to 259"), "Events 3 to 259 are missing.");
  await reader.photograph("run-broken");
});

test("a dropped or pasted text is matched with its field", needsChromium, async (t) => {
  const reader = await Reader.open(t);
  const event = { "event.peak.json": JSON.stringify(log.receipt(run.event(1))) };
  await reader.set({ rpc, origin: log.origin });
  assert.equal(await reader.choose({ ...event, "prompt.txt": PROMPT }), "Proven");
  assert.match(await reader.text("#verdict"), /prompt.txt is exactly the input \(the prompt\) of event 1/);
  assert.match(await reader.text("#not-checked"), /The event's output \(the reply\): no text/);
  assert.doesNotMatch(await reader.text("#not-checked"), /prompt/i);
  assert.equal(await reader.checkWith({ pasted: '{ "words": 12 }\n' }), "Proven");
  await reader.photograph("event");
  assert.equal(await reader.printedPages("event"), 1);
  await reader.page.emulateMedia({ media: "print" });
  assert.match(
    await reader.text("#result"),
    /The pasted text \{ "words": 12 \} holds the same data as the output/,
  );
  assert.doesNotMatch(await reader.text("#not-checked"), /output|private/i);
  await reader.page.emulateMedia({ media: "screen" });

  assert.equal(await reader.checkWith({ pasted: '{"words": 13}' }), "No match");
  assert.match(await reader.text("#verdict"), /pasted text .* matches nothing.*The record itself: proven/s);
  await reader.photograph("no-match");
  await reader.set({ pasted: "" });
  const resaved: [string | Buffer, RegExp][] = [
    [`${PROMPT}\n`, /only by an extra line break at its end\.$/],
    [PROMPT.replace("\n", "\r\n"), /only by its Windows line endings \(CRLF in place of LF\)\.$/],
    [Buffer.from(`\ufeff${PROMPT}`, "utf16le"), /only by being saved as UTF-16/],
    [`\ufeff${PROMPT.replace("\n", "\r\n")}\r\n`, /byte order mark.*CRLF.* and an extra line break/],
  ];
  for (const [text, words] of resaved) {
    assert.equal(await reader.add({ "prompt.txt": text }), "Not an exact match");
    assert.match(await reader.text("#headline"), words);
  }
  await reader.photograph("near-match");

  assert.equal(
    await reader.choose({ "run.peak.jsonl": jsonLines(log.runFile(run)), prompt: PROMPT }),
    "Proven",
  );
  await reader.page.getByRole("link", { name: "event 1" }).click();
  assert.match(await reader.text("#events li:focus"), /^Event 1 llm_call/);

  const withheld = log.receipt(run.event(1));
  delete withheld.subject.salts;
  assert.equal(
    await reader.choose({ "e.peak.json": JSON.stringify(withheld), prompt: PROMPT }),
    "Text not compared",
  );
  const forged = event["event.peak.json"].replace('"m-1"', '"m-2"');
  assert.equal(await reader.choose({ "e.peak.json": forged, prompt: PROMPT }), "Invalid");
  assert.doesNotMatch(await reader.text("#result"), /exactly|matches/);
});
