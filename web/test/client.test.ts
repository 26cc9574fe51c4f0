/** The recording client, against a real node. */
import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import { Client, ClientError, type Fields, type RunEvent, verify } from "../src/index.js";
import { Anvil } from "./support/anvil.js";
import { needsPeaklog } from "./support/environment.js";
import { startNode } from "./support/node.js";
import { serve } from "./support/server.js";

const refusal = (code: string): object => ({ name: "ClientError", code });

test("a request that gets 429 is sent again, unless the wait is long", needsPeaklog(), async () => {
  const node = await startNode();
  const client = new Client({ url: node.url, token: node.tokens.write });
  await node.command("token quota write-token --requests 1/s");
  const run = await client.open({});
  assert.deepEqual((await client.record(run, { kind: "note" })).seqs, [1]);
  await node.command("token quota write-token --requests 1/h");
  await client.record(run, { kind: "note" });
  await assert.rejects(client.record(run, { kind: "note" }), { ...refusal("over_quota"), status: 429 });
});

test("an outcome that the node did not acknowledge is kept", needsPeaklog(), async (t) => {
  const node = await startNode();
  /** What the proxy does with an outcome: answers with this status itself, or loses the node's reply. */
  let fault: number | "lost reply" | null = null;
  const url = await serve(async (body, response, { url = "", headers: { authorization = "" } }) => {
    const applied = body.includes('"kind":"outcome"') ? fault : null;
    if (typeof applied === "number") return response.writeHead(applied).end();
    const reply = await fetch(node.url + url, { method: "POST", body, headers: { authorization } });
    const text = await reply.text();
    return applied ? response.destroy() : response.writeHead(reply.status).end(text);
  });
  const client = new Client({ url, token: node.tokens.write });
  const actDuring = async (given: typeof fault): Promise<string> => {
    const run = await client.open();
    fault = given;
    const acted = await client.act(run, {}, mock.fn(), () => ({ output: "paid" }));
    assert.ok(acted.status === "fulfilled" && acted.outcomeError);
    return run;
  };
  const kindsOf = async (run: string): Promise<string[]> => {
    const { events } = await node.get<{ events: RunEvent[] }>(`/v1/runs/${run}/events`);
    return events.map(({ kind }) => kind).filter((kind) => kind === "outcome" || kind === "note");
  };

  await t.test("it is stored once, before the run's next request", async () => {
    const requests: [next: (run: string) => Promise<unknown>, kinds: string[]][] = [
      [(run) => client.record(run, { kind: "note" }), ["outcome", "note"]],
      [(run) => client.read(run, [{ path: "a" }]), ["outcome"]],
      [(run) => client.seal(run), ["outcome"]],
      [(run) => client.abandon(run), ["outcome"]],
    ];
    for (const given of [502, "lost reply"] as const) {
      for (const [next, kinds] of requests) {
        const run = await actDuring(given);
        fault = null;
        await next(run);
        assert.deepEqual(await kindsOf(run), kinds);
      }
    }
  });

  await t.test("while it is unsent, only the sealing of its run fails", async () => {
    const run = await actDuring(502);
    await assert.rejects(client.seal(run), { code: "not_a_node", message: /outcome is not recorded yet/ });
    await assert.rejects(client.seal(run), refusal("not_a_node"));
    await client.record(run, { kind: "note" });
    await client.seal(await client.open());
    await client.abandon(await actDuring(502));
    fault = null;
    await client.seal(run);
    assert.deepEqual(await kindsOf(run), ["note", "outcome"]);
  });

  await t.test("a refusal is reported once, by act or else by seal", async () => {
    await client.seal(await actDuring(413));
    const run = await actDuring(502);
    fault = 413;
    await client.record(run, { kind: "note" });
    await assert.rejects(client.seal(run), refusal("outcome_lost"));
    assert.equal((await client.seal(run)).state, "sealed");
  });
});

test("with a real node", needsPeaklog(), async (t) => {
  const chain = await Anvil.start();
  const node = await startNode(chain);
  const client = new Client({ url: `${node.url}/`, token: `${node.tokens.write}\r\n` });
  const eventsOf = async (run: string): Promise<RunEvent[]> =>
    (await node.get<{ events: RunEvent[] }>(`/v1/runs/${run}/events`)).events;
  const ofKind = async (run: string, kind: string): Promise<RunEvent[]> =>
    (await eventsOf(run)).filter((event) => event.kind === kind);

  await t.test("a recorded run, exported by the binary, is proven", async () => {
    const run = await client.open({ id: "job:1", principal: "bot" });
    assert.equal((await client.read(run, [{ path: "notes.md", ranges: [[0, 9]] }])).new_reads, 1);
    const odd = JSON.parse('{"__proto__": [1e21, 0.1, null, "é😀\\u0000"]}') as unknown;
    const call = { kind: "llm_call", id: "c1", input: "a secret prompt", odd };
    assert.deepEqual((await client.record(run, [call, { kind: "note" }])).seqs, [1, 2]);
    assert.equal((await client.record(run, call)).repeated, 1);
    assert.deepEqual((await eventsOf(run))[1]?.body.odd, odd);

    const acted = await client.act(
      run,
      { tool: "count" },
      () => ofKind(run, "intent"),
      (seen) => ({ seen: seen.length }),
    );
    assert.ok(acted.status === "fulfilled" && acted.outcomeError === null);
    const { id, ...outcome } = (await ofKind(run, "outcome"))[0]?.body ?? {};
    assert.deepEqual([typeof id, outcome], ["string", { seen: 1, intent: acted.value[0]?.seq }]);
    assert.equal((await client.seal(run)).state, "sealed");

    await node.anchored();
    const file = await node.command(`run export ${run} -o -`);
    assert.doesNotMatch(file, /secret prompt/);
    const options = { origin: node.origin, rpcUrls: [chain.url] };
    assert.equal((await verify(Buffer.from(file), options)).verdict, "proven");
    assert.equal(
      (await verify(Buffer.from(file.replace("notes.md", "other.md")), options)).verdict,
      "invalid",
    );
  });

  await t.test("an intent's id acts once, even in a race, and an ended run not at all", async () => {
    const [run, action] = [await client.open(), mock.fn()];
    const act = (id: string): Promise<unknown> => client.act(run, { id }, action);
    await Promise.allSettled([act("pay"), act("pay"), act("pay")]);
    await assert.rejects(act("pay"), refusal("intent_repeated"));
    assert.equal((await client.abandon(run, "enough")).state, "abandoned");
    await assert.rejects(act("other"), { status: 409 });
    assert.equal(action.mock.callCount(), 1);
  });

  await t.test("an action that throws, or cannot be described, still counts as having run", async () => {
    const [run, reason] = [await client.open(), new ClientError("inner", "from the action")];
    const thrown = await client.act(run, {}, () => Promise.reject(reason));
    assert.deepEqual(thrown, { status: "rejected", reason, outcomeError: null });
    const vague = await client.act(
      run,
      {},
      () => NaN,
      (output) => ({ output }),
    );
    assert.equal(vague.status, "fulfilled");
    assert.match(vague.outcomeError?.message ?? "", /"output" is NaN/);
    assert.deepEqual(
      (await ofKind(run, "outcome")).map(({ body }) => body.status),
      ["error"],
    );
    assert.equal((await client.seal(run)).state, "sealed");
  });

  await t.test("what JSON would change is refused, and nothing is stored or done", async () => {
    const [run, action] = [await client.open(), mock.fn()];
    const circle: Fields = {};
    circle.self = circle;
    const scalars = [undefined, NaN, -Infinity, -0, 1n, Symbol(), action];
    const instances = [new Date(), new Map([[1, 2]]), new Error("e"), Buffer.from("b"), /r/];
    const shapes = [new Array(2), /a/.exec("a"), { toJSON: () => 1 }, { [Symbol()]: 1 }, circle];
    for (const value of [...scalars, ...instances, ...shapes]) {
      const events = [{ kind: "fine" }, { kind: "note", deep: [{ value }] }];
      await assert.rejects(client.record(run, events), { code: "bad_value", message: /^"deep\.0\.value/ });
      await assert.rejects(client.act(run, { value }, action), refusal("bad_value"));
    }
    await assert.rejects(client.act(run, new Map() as never, action), refusal("bad_value"));
    await assert.rejects(client.record(run, { kind: "note", text: "\ud800" }), { status: 400 });
    for (const id of ["..", "a/b", "a?b", ""]) await assert.rejects(client.seal(id), refusal("bad_run_id"));
    assert.deepEqual([(await eventsOf(run)).length, action.mock.callCount()], [1, 0]);
    await client.record(run, { kind: "note", foreign: runInNewContext("({ list: [1] })") });
  });

  await t.test("a wrong token is refused", async () => {
    await assert.rejects(new Client({ url: node.url, token: "peaklog_wrong" }).open(), { status: 401 });
    await assert.rejects(new Client({ url: node.url, token: node.tokens.read }).open(), refusal("forbidden"));
  });

  await t.test("a run takes events only from its opener, its writers and approvers", async () => {
    const withToken = async (name: string, scope: string): Promise<Client> =>
      new Client({ url: node.url, token: await node.command(`token create ${name} --scope ${scope}`) });
    const partner = await withToken("partner", "write");
    const other = await withToken("other", "write");
    const gate = await withToken("gate", "approve");
    const run = await client.open({ writers: ["partner"] });
    const action = mock.fn();
    await partner.record(run, { kind: "note" });
    await gate.record(run, { kind: "human_approval" });
    await assert.rejects(other.act(run, {}, action), { status: 403, code: "not_a_writer" });
    await assert.rejects(partner.seal(run), { status: 403, code: "not_the_opener" });
    assert.deepEqual([(await eventsOf(run)).length, action.mock.callCount()], [3, 0]);
  });

  await t.test("a node that dies misses the outcome of one action, and stops the next", async () => {
    const [run, action] = [await client.open(), mock.fn()];
    const { status, outcomeError } = await client.act(run, {}, node.stop);
    assert.deepEqual([status, (outcomeError as ClientError).code], ["fulfilled", "node_unreachable"]);
    await assert.rejects(client.act(run, {}, action), refusal("node_unreachable"));
    assert.equal(action.mock.callCount(), 0);
  });
});

test("what is not a node starts no action, and no error shows the token", async () => {
  const [token, action, elsewhere] = ["peaklog_SECRET", mock.fn(), mock.fn()];
  const location = await serve(elsewhere);
  const url = await serve((_, response, { url = "", headers: { authorization } }) => {
    const echo = JSON.stringify({ code: "echo", message: authorization, hint: authorization });
    if (url.startsWith("/echo")) response.writeHead(400).end(echo);
    if (url.startsWith("/moved")) response.writeHead(307, { location }).end();
    if (url.startsWith("/page")) response.end(`<p>${authorization ?? ""}`);
    if (url.startsWith("/agrees")) response.end('{"stored": 1, "seqs": []}');
  });
  const attempts: [code: string, url: string, token?: string, timeoutMs?: number][] = [
    ["echo", `${url}/echo`],
    ["not_a_node", `${url}/moved`],
    ["not_a_node", `${url}/page`],
    ["not_a_node", `${url}/agrees`],
    ["node_unreachable", `${url}/silent`, token, 50],
    ["bad_token", url, `${token}\nmore`],
    ["bad_url", token],
    ["bad_url", url.replace("//", `//user:${token}@`)],
  ];
  for (const [code, address, given = token, timeoutMs] of attempts) {
    const attempt = async (): Promise<unknown> =>
      new Client({ url: address, token: given, timeoutMs }).act("run", {}, action);
    await assert.rejects(attempt, (error: ClientError) => {
      assert.doesNotMatch(inspect(error, { showHidden: true, depth: null }), /SECRET/);
      return error.code === code;
    });
  }
  assert.deepEqual([action.mock.callCount(), elsewhere.mock.callCount()], [0, 0]);
  assert.doesNotMatch(inspect(new Client({ url, token }), { showHidden: true, depth: null }), /SECRET/);
});
