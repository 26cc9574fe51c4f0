/** Reviewing runs in the console: what stands out, the events, and the graphs. In Chromium, on a real node. */
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { layOut } from "../page/console/tree-layout.js";
import { Client, type Fields } from "../src/index.js";
import { needsChromium } from "./support/browser.js";
import { consoleOf, follow, HOSTILE, PHONE, press, sees } from "./support/console.js";
import { needsPeaklog } from "./support/environment.js";
import { startNode } from "./support/node.js";
import { Random } from "./support/random.js";

type NewEvent = Fields & { kind: string };

const POISONED = "https://example.com/tips?a=1&b=2 +#top";
const COMMIT = "91ce3a7d".repeat(5);
const LATER = "5b20f4e1".repeat(5);
const SQUASHED = "c0ffee42".repeat(5);
const NASTY = "77aa00bc".repeat(5);

/** Events 1 to 2,999 of a long run. All is routine, but for a few, and one of those is a denial. */
function longRun(): NewEvent[] {
  const special: Record<number, NewEvent> = {
    1: { kind: "prompt", input: "Tidy up the staging database." },
    700: { kind: "outcome", intent: 699, exit_code: 2 },
    1201: { kind: "subagent_spawn", agent_id: "a7", agent_type: "Explore" },
    1203: { kind: "intent", tool: "WebFetch", agent_id: "a7" },
    1204: { kind: "outcome", intent: 1203, status: "ok", taint: { external: true } },
    1501: { kind: "human_approval", principal: "dana" },
    2343: { kind: "intent", id: "call-9", tool: "drop_table", input: "customers" },
    2344: {
      kind: "policy_denial",
      intent: "call-9",
      decision: { effect: "deny", rule: "no-schema-changes" },
    },
    2999: { kind: "intent", tool: "deploy" },
  };
  const routine = (seq: number): NewEvent => {
    if (seq % 4 === 3) return { kind: "intent", tool: seq % 8 === 3 ? "Bash" : "Read" };
    return seq % 4 === 0 ? { kind: "outcome", status: "ok" } : { kind: "llm_call", model: "m-1" };
  };
  return Array.from({ length: 2999 }, (_, at) => special[at + 1] ?? routine(at + 1));
}

async function populate(client: Client): Promise<void> {
  await client.record(await client.open({ id: "long", principal: "ops-agent" }), longRun());
  const helper = await client.open({ id: "long-helper", parent_run: "long", principal: "sql-agent" });
  await client.record(helper, { kind: "tool_call", tool: "psql", status: "error" });

  const fields = { principal: HOSTILE, on_behalf_of: "w".repeat(500), purpose: HOSTILE, lease: HOSTILE };
  const hostile = await client.open({ id: "hostile", ...fields });
  await client.read(hostile, [{ path: HOSTILE }, { path: "javascript:alert(3)" }], [HOSTILE]);
  await client.record(hostile, [
    { kind: HOSTILE, [HOSTILE]: HOSTILE, tool: HOSTILE, agent_id: HOSTILE, taint: { external: HOSTILE } },
    { kind: "commit", subject: { commit: NASTY }, writes: [{ path: HOSTILE }] },
  ]);
  await client.abandon(hostile, HOSTILE);

  const run = await client.open({ id: "fix-42", principal: "build-agent", lease: "l-7" });
  const research = await client.open({ id: "research", parent_run: run });
  await client.read(research, [{ path: POISONED }]);
  await client.read(
    run,
    Array.from({ length: 8 }, (_, at) => ({ path: `src/part-${at}.rs` })),
  );
  await client.record(run, [
    { kind: "gate_decision", decision: { effect: "allow", rule: "may-commit" } },
    { kind: "lease_revoked", lease: "l-7" },
    { kind: "commit", subject: { commit: COMMIT }, writes: [{ path: "src/round.rs" }] },
    { kind: "rewrite", old: [COMMIT], new: SQUASHED },
  ]);
  const next = await client.open({ id: "release", principal: "release-agent" });
  await client.read(next, [{ path: "src/round.rs" }]);
  await client.record(next, { kind: "commit", subject: { commit: LATER } });
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ");
const focused = async (page: Page): Promise<string> => oneLine(await page.innerText(":focus"));
const boxes = async (page: Page): Promise<string[]> =>
  (await page.locator(".graph .box").allInnerTexts()).map(oneLine);
const isInSight = (page: Page, selector: string): Promise<boolean> =>
  page.$eval(
    selector,
    (it) => it.getBoundingClientRect().top >= 0 && it.getBoundingClientRect().top < innerHeight - 40,
  );

test("the boxes of a graph never overlap, and each parent stands over its children", () => {
  const random = new Random("layout");
  for (let round = 0; round < 200; round++) {
    const children: number[][] = [[]];
    for (let node = 1; node < 30; node++) {
      children[random.int(node)]?.push(node);
      children.push([]);
    }
    const placed = layOut(0, (node) => children[node] ?? []);
    assert.equal(placed.length, 30);
    for (const one of placed) {
      const others = placed.filter((other) => other !== one && other.depth === one.depth);
      assert.ok(one.column >= 0 && others.every((other) => Math.abs(other.column - one.column) >= 1));
      const ends = [one.children[0], one.children.at(-1)].map((child) => (child ?? one).column);
      assert.equal(one.column, (Math.min(...ends) + Math.max(...ends)) / 2);
    }
  }
});

test("a reviewer", { skip: needsChromium.skip || needsPeaklog().skip }, async (t) => {
  const node = await startNode();
  await populate(new Client({ url: node.url, token: node.tokens.write }));
  const served = await consoleOf(node);

  await t.test(
    "reaches the one denial among 3,000 events in one click, and sees what led up to it",
    async (t) => {
      const reader = await served.signedIn(t, "#run?id=long");
      const { page } = reader;
      await sees(page, "Events 0 to 49, of 3,000");
      assert.deepEqual(
        (await page.locator("#stands-out > li > p:first-child").allInnerTexts()).map(oneLine),
        ["1 denial", "1 failure", "1 intent with no outcome", "1 tainted step", "1 approval"],
      );
      await sees(page, "1 failure", "#subagents");
      assert.match(await reader.text("#subagents"), /^2 sub-agents[^]*long-helper[^]*Explore · a7/);
      await reader.photograph("console-run");

      await follow(page, "Event 2344");
      await sees(page, "What led up to it");
      assert.match(
        await focused(page),
        /^Event 2344 Denial by policy Denied .*drop_table · deny · rule no-schema/,
      );
      assert.ok(await isInSight(page, "#wanted"));
      assert.deepEqual(
        await page.locator("#lead-up .event-line > a").allInnerTexts(),
        [1, 1204, 1501, 2342, 2343].map((seq) => `Event ${seq}`),
      );
      const intent = await page.locator("#event-list > li").nth(4).innerText();
      assert.match(intent, /^Event 2343[^]*Denied in event 2344/);
      assert.doesNotMatch(intent, /may not have happened/);
      await reader.photograph("console-event");

      const colleague = await served.signedIn(
        t,
        new URL(await page.getByLabel("Link to event").inputValue()).hash,
        PHONE,
      );
      await sees(colleague.page, /^Event 2344$/, "#wanted");
      assert.ok((await isInSight(colleague.page, "#wanted")) && (await colleague.fitsItsWidth()));
      await colleague.photograph("console-event-phone");
    },
  );

  await t.test("filters events, jumps to one, and keeps the place on Back", async (t) => {
    const reader = await served.signedIn(t, "#run?id=long");
    const { page } = reader;
    await page.getByLabel("Kind").selectOption("outcome");
    await page.getByLabel("Tool").selectOption("Bash");
    await press(page, "Filter");
    await sees(page, "Matches 1 to 50 of 374");
    await follow(page, "Later");
    await sees(page, "Matches 51 to 100 of 374");

    const row = page.locator("#event-list > li", { hasText: "exit code 2" });
    await row.getByText("Details and receipt").click();
    await row.getByRole("link", { name: "event 699" }).focus();
    const scroll = await page.evaluate("scrollY");
    assert.ok(Number(scroll) > 1000);
    await page.keyboard.press("Enter");
    await sees(page, "Its outcome is event 700", "#wanted");
    await page.goBack();
    await sees(page, "Matches 51 to 100 of 374");
    assert.deepEqual([await page.evaluate("scrollY"), await focused(page)], [scroll, "event 699"]);
    assert.match(await row.innerText(), /Sent by/);

    await page.getByLabel("Go to event").fill("2999");
    await press(page, "Go");
    await sees(page, "This action may or may not have happened", "#wanted");
    await follow(page, "Explore · a7");
    await sees(page, "3 events match");
    await page.goto(`${served.url}/#run?id=long&seq=3001`);
    await sees(page, "Its events are numbered 0 to 2999");
  });

  await t.test(
    "follows a poisoned page to every commit and back, in graphs that take the keyboard",
    async (t) => {
      const reader = await served.signedIn(t, "#influenced");
      const { page } = reader;
      await page.getByLabel("A path, URL or digest").fill(POISONED);
      await press(page, "Trace");
      await sees(page, "It reached 3 runs and 2 commits");
      assert.deepEqual((await boxes(page)).slice(1), [
        "Read by the run research",
        "Back to its parent fix-42",
        "Committed 91ce3a7d91",
        "Rewritten as c0ffee42c0",
        "Wrote src/round.rs",
        "Read by the run release",
        "Committed 5b20f4e15b",
      ]);
      assert.equal(await page.locator(".graph path").count(), 7);
      await reader.photograph("console-influenced");

      await page.getByLabel("Do not follow").check();
      await press(page, "Trace");
      await sees(page, "1 more run and 1 more commit followed");
      await page.goBack();
      await sees(page, "It reached 3 runs and 2 commits");
      await page.getByLabel("Do not follow").focus();
      for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"])
        await page.keyboard.press(key);
      assert.equal(await focused(page), "Wrote src/round.rs");
      for (const key of ["ArrowLeft", "ArrowDown", "Enter"]) await page.keyboard.press(key);

      await sees(page, "revoked before the commit");
      assert.deepEqual(await boxes(page), [
        "Commit c0ffee42c0",
        "Earlier commit 91ce3a7d91",
        "Run fix-42",
        "Sub-agent research",
        "Read example.com/tips",
        "Read src/part-0.rs",
        "Read src/part-1.rs",
        "6 more…",
      ]);
      assert.match(
        await reader.text(".listed"),
        /build-agent[^]*may-commit[^]*example.com\/tips[^]*src\/round.rs/,
      );
      await reader.photograph("console-explain");
      await page.setViewportSize({ width: 360, height: 700 });
      await press(page, "Refresh");
      await sees(page, "0 approvals, 0 denials, 0 tainted steps. Its lease had been revoked.");
      await reader.photograph("console-explain-phone");
      await page.getByRole("button", { name: "7 more" }).press("Enter");
      assert.deepEqual([await focused(page), (await boxes(page)).length], ["Read src/part-1.rs", 13]);
      assert.ok(await reader.fitsItsWidth());
      await page.getByLabel("The commit's hash").fill("deadbeef");
      await press(page, "Explain");
      await sees(page, "No run has recorded the commit deadbeef");
    },
  );

  await t.test("sees hostile text as text, on a phone", async (t) => {
    const reader = await served.signedIn(t, "#runs", { ...PHONE, colorScheme: "dark" });
    const { page } = reader;
    const showsItAsText = async (landmark: string | RegExp): Promise<void> => {
      await sees(page, landmark);
      const text = (await page.textContent("#view")) ?? "";
      assert.ok(text.includes("<img src=x") && !text.includes("\u202e"));
      assert.equal(await page.locator("#view :is(img, script, a:not([href^='#']))").count(), 0);
      assert.ok(await reader.fitsItsWidth());
    };
    await showsItAsText("6 runs");
    await follow(page, "hostile");
    await showsItAsText("1 sub-agent");
    await reader.photograph("console-hostile-phone");
    await follow(page, "Event 1");
    await showsItAsText("What led up to it");
    await follow(page, "Explain a commit");
    await page.locator("h2:focus", { hasText: "behind a commit" }).waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.type(`${NASTY.slice(0, 8)}\n`);
    await showsItAsText("Tainted steps");
    await page.locator(".graph").getByRole("link", { name: "<img" }).press("Enter");
    await showsItAsText(/^1 commit$/);
    await page.goto(`${served.url}/#run?id=${encodeURIComponent(`../${HOSTILE}`)}`);
    await showsItAsText("A run's id has 1 to 128");
    assert.deepEqual(
      reader.requests.filter(({ url }) => !url.startsWith(`${served.url}/`)),
      [],
    );
  });
});
