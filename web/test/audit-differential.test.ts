/**
 * Both verifiers get the same seeded audits, and must give the same report, but for its wording.
 * PEAKLOG_SEED picks other files. Those on which the two differ are kept, and named in the failure.
 */
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import type { AuditReport } from "../src/index.js";
import type { Json } from "../src/json.js";
import { auditWithBoth, type Case } from "./support/audit/compare.js";
import { Keeper, START } from "./support/audit/keeper.js";
import { World } from "./support/audit/world.js";
import { save, spell } from "./support/awkward.js";
import { damageBytes, damageText, damageValue, oneCheat } from "./support/damage.js";
import { needsPeaklog } from "./support/environment.js";
import { type Cheats, jsonLines } from "./support/log.js";
import { summary } from "./support/outcome.js";
import { Random } from "./support/random.js";

const SEED = process.env.PEAKLOG_SEED ?? "1";
const withBinary = needsPeaklog();

/** The words for all that a report says: its verdict, code, gaps and states, and the lists that are not empty. */
function wordsOf(report: AuditReport): string[] {
  const lists = (["open_runs", "abandoned_runs", "misdated_runs"] as const).filter(
    (name) => report[name].length > 0,
  );
  const gaps = report.not_checked.map(({ code }) => code);
  return [...summary(report).split(" "), ...lists, ...gaps, ...report.generations.map(({ state }) => state)];
}

/** Agreement means little if the cases never reach a check, so under the default seed they must reach `expected`. */
async function compare(t: TestContext, cases: Case[], expected: string): Promise<void> {
  const reports = [];
  for (const given of cases) reports.push(await auditWithBoth(given));
  const tally = new Map<string, number>();
  for (const outcome of reports.map(summary).sort()) tally.set(outcome, (tally.get(outcome) ?? 0) + 1);
  t.diagnostic(
    `${cases.length} audits agree: ${[...tally].map(([name, count]) => `${count} ${name}`).join(", ")}`,
  );

  const reached = new Set(reports.flatMap(wordsOf));
  const unreached = expected.split(" ").filter((word) => !reached.has(word));
  if (SEED === "1") assert.deepEqual(unreached, [], "no audit had these");
}

/** A small log with every kind of entry, and no anchor. */
function makeLog(seed: string, cheats?: Cheats): Keeper {
  const keeper = new Keeper(seed, { cheats });
  keeper.step("a");
  keeper.addStamp();
  keeper.changeKeys();
  keeper.step("a", "sealed");
  const member = new Keeper(`member of ${seed}`);
  for (let round = 0; round < 2; round++) {
    member.addStamp();
    member.sendHead(keeper);
  }
  return keeper;
}

test(
  "logs, hubs and members on two chains, for any period and under each kind of trust",
  withBinary,
  async (t) => {
    const world = await World.grow(new Random(`world ${SEED}`));
    await compare(
      t,
      Array.from({ length: 60 }, () => world.makeCase()),
      "proven log_incomplete run_missing anchor_mismatch not_anchored no_chain " +
        "open_runs abandoned_runs misdated_runs audited included lost " +
        "completeness unanchored_entries other_runs other_anchors run_files block_hash finality keeper only_history",
    );
  },
);

test(
  "log files and run files that were saved in any way, or damaged after they were signed",
  withBinary,
  async (t) => {
    const random = new Random(`damaged logs ${SEED}`);
    const keeper = makeLog(random.hex());
    const { lines, runFiles } = keeper.export();
    const runLines = (runFiles["a.peak.jsonl"] ?? "")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line) as Json);
    const changed = (documents: Json[]): Buffer => {
      const text = documents
        .map((line) => spell(random, line))
        .join(random.pick(["\n", "\r\n", "\n\n", " "]));
      const way = random.int(8);
      if (way === 0) return save(random, text);
      if (way === 1) return damageBytes(random, save(random, text));
      if (way === 2) return save(random, damageText(random, text));
      return Buffer.from(jsonLines([damageValue(random, documents)].flat()));
    };
    const cases = random.times(48, (at): Case => {
      const files =
        at % 4 === 0
          ? { log: lines, runFiles: { "a.peak.jsonl": changed(runLines) } }
          : { log: changed(lines) };
      return { ...files, origin: keeper.origin, noTime: true };
    });
    await compare(t, cases, "intact malformed signature_invalid log_forked");
  },
);

test("logs that a dishonest keeper signed", withBinary, async (t) => {
  const random = new Random(`dishonest logs ${SEED}`);
  const cases = random.times(20, (): Case => {
    const keeper = makeLog(random.hex(), oneCheat(random));
    const { lines, runFiles } = keeper.export();
    return { log: lines, runFiles, origin: keeper.origin, noTime: true };
  });
  await compare(t, cases, "intact malformed signature_invalid");
});

test("every spelling of a claimed time is read alike, or not at all", withBinary, async () => {
  const random = new Random(`times ${SEED}`);
  const parts = [
    [
      "2026-03-01",
      "20260301",
      "+002026-03-01",
      "2026-0301",
      "2026-02-29",
      "2024-02-29",
      "-000000-01-01",
      "9999-12-31",
    ],
    ["T", "t", " ", "_", ""],
    [
      "00:00:00",
      "00",
      "0000",
      "00:00:60",
      "23:59:59,999999999",
      "000000.5",
      "24:00:00",
      "00:00:00.1234567891",
      "0:00",
    ],
    ["Z", "z", "+00:00", "-0000", "+25:59:59", "+00:00:00.5", "-01", "+26:00", "+01:0", ""],
    ["", "[UTC]", "[!Europe/Paris][u-ca=iso8601]", "[+01:00]", "[+26]", "[!a=b]", "[a=b][UTC]", "\n"],
  ];
  const keeper = new Keeper(random.hex());
  for (const time of ["2020-01-01T00Z", "2030-01-01T00Z", "never"]) keeper.step(time, "open", { time });
  for (let at = 0; at < 60; at++) {
    const time = parts
      .map((choices) => random.pick(random.oneIn(2) ? choices.slice(0, 3) : choices))
      .join("");
    keeper.step(`${at} ${time}`, "open", { time });
  }
  const pinned = { log: keeper.logFile(), origin: keeper.origin, noTime: true };
  for (const to of [START, START + 1]) {
    const { runs, misdated_runs } = await auditWithBoth({ ...pinned, to });
    assert.ok(misdated_runs.length > 0 && misdated_runs.length < runs && runs < keeper.runs.size);
  }
});
