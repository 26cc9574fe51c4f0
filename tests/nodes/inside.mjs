// The first process of a node's namespace. When it ends, the system ends the node too.
import { execFileSync, spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { relay } from "./relay.mjs";

const RPC_PORT = 8545;
const ENGINE_PORT = 8551;
/** On EthereumJS, the finalized block is this many blocks behind the newest. */
const FINALITY_LAG = 6;
const BLOCK_TIME_MS = 300;

/** The first account of Anvil and Hardhat. */
const ACCOUNT = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";
const DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
const ZERO_HASH = `0x${"00".repeat(32)}`;

const [name, folder] = process.argv.slice(2);
// Neither node comes with the standard CREATE2 deployer, so the test hands in the code that Anvil has.
const deployerCode = process.env.DEPLOYER_CODE;

async function call(port, method, ...params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const headers = { "content-type": "application/json" };
  const response = await fetch(`http://127.0.0.1:${port}`, { method: "POST", headers, body });
  const { result, error } = await response.json();
  if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
  return result;
}

/** Runs a package's program, and returns when its RPC answers. */
async function run(program, args) {
  const path = join(import.meta.dirname, "node_modules", program);
  const env = { HOME: folder, HARDHAT_DISABLE_TELEMETRY: "true" };
  const options = { cwd: import.meta.dirname, env, stdio: ["ignore", "ignore", "inherit"] };
  spawn(process.execPath, [path, ...args], options).on("exit", () => process.exit(1));
  while (!(await call(RPC_PORT, "eth_chainId").catch(() => null))) await sleep(100);
}

async function startHardhat() {
  const address = ["--hostname", "127.0.0.1", "--port", `${RPC_PORT}`];
  await run("hardhat/dist/src/cli.js", ["node", "--network", name, ...address]);
  await call(RPC_PORT, "hardhat_setCode", DEPLOYER, deployerCode);
  await call(RPC_PORT, "evm_mine");
}

function genesis() {
  const forks = ["homestead", "eip150", "eip155", "eip158", "byzantium", "constantinople", "petersburg"];
  forks.push("istanbul", "muirGlacier", "berlin", "london", "mergeNetsplit");
  const config = Object.fromEntries(forks.map((fork) => [`${fork}Block`, 0]));
  return {
    config: {
      ...config,
      chainId: 7774,
      shanghaiTime: 0,
      cancunTime: 0,
      terminalTotalDifficulty: 0,
      terminalTotalDifficultyPassed: true,
    },
    nonce: "0x0",
    timestamp: "0x0",
    difficulty: "0x0",
    gasLimit: "0x2255100",
    baseFeePerGas: "0x3b9aca00",
    alloc: {
      [ACCOUNT]: { balance: "0x21e19e0c9bab2400000" },
      [DEPLOYER]: { balance: "0x0", code: deployerCode },
    },
  };
}

/** Plays the consensus client: it has one block after another built, and lets finality lag. */
async function produceBlocks() {
  let head = await call(RPC_PORT, "eth_getBlockByNumber", "latest", false);
  const hashes = [head.hash];
  const choose = (attributes) => {
    const finalized = hashes.at(-1 - FINALITY_LAG) ?? hashes[0];
    const choice = { headBlockHash: hashes.at(-1), safeBlockHash: finalized, finalizedBlockHash: finalized };
    return call(ENGINE_PORT, "engine_forkchoiceUpdatedV3", choice, attributes);
  };
  for (;;) {
    const time = Math.max(Number(head.timestamp) + 1, Math.floor(Date.now() / 1000));
    const { payloadId } = await choose({
      timestamp: `0x${time.toString(16)}`,
      prevRandao: ZERO_HASH,
      suggestedFeeRecipient: `0x${"11".repeat(20)}`,
      withdrawals: [],
      parentBeaconBlockRoot: ZERO_HASH,
    });
    await sleep(BLOCK_TIME_MS);
    head = (await call(ENGINE_PORT, "engine_getPayloadV3", payloadId)).executionPayload;
    await call(ENGINE_PORT, "engine_newPayloadV3", head, [], ZERO_HASH);
    hashes.push(head.blockHash);
    await choose(null);
  }
}

async function startEthereumJs() {
  const genesisFile = join(folder, "genesis.json");
  writeFileSync(genesisFile, JSON.stringify(genesis()));
  await run("@ethereumjs/client/dist/esm/bin/cli.js", [
    ...["--gethGenesis", genesisFile, "--dataDir", join(folder, "data")],
    ...["--logFile", join(folder, "node.log")],
    ...["--isSingleNode", "--discDns", "false", "--discV4", "false", "--maxPeers", "0", "--saveReceipts"],
    ...["--rpc", "--rpcAddr", "127.0.0.1", "--rpcPort", `${RPC_PORT}`],
    ...["--rpcEngine", "--rpcEngineAddr", "127.0.0.1", "--rpcEnginePort", `${ENGINE_PORT}`],
    ...["--rpcEngineAuth", "false"],
  ]);
  void produceBlocks();
  while ((await call(RPC_PORT, "eth_blockNumber")) === "0x0") await sleep(100);
}

// The input closes when the process outside ends, however that happens.
process.stdin.on("end", () => process.exit(0)).resume();
execFileSync("ip", ["link", "set", "lo", "up"]);
await (name === "ethereumjs" ? startEthereumJs() : startHardhat());
const server = createServer((socket) => relay(socket, connect(RPC_PORT, "127.0.0.1")));
server.listen(join(folder, "rpc.sock"), () => console.log("ready"));
