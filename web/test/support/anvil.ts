/** A real chain with the real registry, on a loopback port. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { encode } from "@ethereumjs/rlp";
import { bigEndian, hash, type Hex, toHex } from "../../src/bytes.js";
import { logIdOf, slotOf } from "../../src/chain/registry.js";
import released from "../../src/registry.json" with { type: "json" };
import { inRepository, onPath } from "./environment.js";
import type { PlacedAnchor, TestLog } from "./log.js";
import { plainConsistency, plainRoot } from "./plain-tree.js";

const CREATE2_DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
const SENDER = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";
export const REGISTRY = released.address as Hex;

export type Block = Record<string, Hex | undefined> & Record<"hash" | "number" | "timestamp", Hex>;

export interface Proof {
  address: Hex;
  codeHash: Hex;
  accountProof: Hex[];
  storageProof: [{ key: Hex; value: Hex; proof: Hex[] }];
}

/** A header's fields in RLP order. Those marked `#` are numbers, which RLP writes without leading zeros. */
const HEADER =
  `parentHash sha3Uncles miner stateRoot transactionsRoot receiptsRoot logsBloom #difficulty #number
  #gasLimit #gasUsed #timestamp extraData mixHash nonce #baseFeePerGas withdrawalsRoot #blobGasUsed
  #excessBlobGas parentBeaconBlockRoot requestsHash`.split(/\s+/);

export function headerRlp(block: Block): Hex {
  const fields = HEADER.flatMap((name) => {
    const value = block[name.replace("#", "")];
    return value === undefined ? [] : [name.startsWith("#") ? BigInt(value) : value];
  });
  const header = toHex(encode(fields));
  assert.equal(hash("keccak256", header), block.hash);
  return header;
}

const calldata = (signature: string, ...words: (number | Hex)[]): string =>
  hash("keccak256", Buffer.from(signature)).slice(0, 10) +
  words.map((word) => bigEndian(word, 32).slice(2)).join("");

export const logIdFor = (log: TestLog, anchor: PlacedAnchor): Hex =>
  logIdOf({ ...anchor, chainId: anchor.chain_id }, log.origin);

export class Anvil {
  private constructor(
    readonly url: string,
    readonly chainId: number,
  ) {}

  /** `finalized` trails the head by two blocks. The chain stops when the calling test or file ends. */
  static async start(chainId = 31_337, flags: string[] = []): Promise<Anvil> {
    const anvil = await Anvil.startEmpty(chainId, flags);
    await anvil.deployRegistry(0);
    return anvil;
  }

  /** As `start`, without the registry. */
  static async startEmpty(chainId: number, moreFlags: string[]): Promise<Anvil> {
    assert.ok(onPath("anvil"), "anvil is not on PATH: run script/test-web, or source script/env first");
    const flags = ["--port", "0", "--chain-id", String(chainId), "--slots-in-an-epoch", "1"];
    const child = spawn("anvil", [...flags, ...moreFlags], { stdio: ["ignore", "pipe", "inherit"] });
    after(() => child.kill());
    process.once("exit", () => child.kill());
    const address = await new Promise<string>((resolve, reject) => {
      let output = "";
      child.once("exit", reject).stdout.on("data", (chunk: Buffer) => {
        output = output.slice(-100) + chunk.toString();
        const listening = /Listening on (\S+)\s/.exec(output)?.[1];
        if (listening) resolve(listening);
      });
    });
    return new Anvil(`http://${address}`, chainId);
  }

  async call<Result>(method: string, ...params: unknown[]): Promise<Result> {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const headers = { "content-type": "application/json" };
    const response = await fetch(this.url, { method: "POST", headers, body });
    const { result, error } = (await response.json()) as { result: Result; error?: unknown };
    assert.equal(error, undefined);
    return result;
  }

  /** Salt 0 gives the released address. */
  async deployRegistry(salt: number): Promise<Hex> {
    const creation = readFileSync(inRepository("anchor-node/registry/creation.hex"), "utf8");
    const code = creation.trim().replace(/^0x/, "");
    await this.send(CREATE2_DEPLOYER, bigEndian(salt, 32) + code);
    const preimage = [CREATE2_DEPLOYER, bigEndian(salt, 32), hash("keccak256", `0x${code}`)] as const;
    return `0x${hash("keccak256", "0xff", ...preimage).slice(-40)}`;
  }

  /** Anchors all of `log`, registering it first if need be. Its receipts carry the anchor from now on. */
  async anchor(log: TestLog, { registry = REGISTRY, generation = 0 } = {}): Promise<PlacedAnchor> {
    const [size, root] = [log.leaves.length, plainRoot(log.leaves)];
    const anchor: PlacedAnchor = {
      chain_id: this.chainId,
      registry,
      creator: SENDER,
      generation,
      size,
      root,
      time: 0,
    };
    const logId = logIdFor(log, anchor);
    const last = log.anchors.findLast((earlier) => logIdFor(log, earlier) === logId);
    if (!last) {
      const create = calldata(
        "createLog(bytes32,uint64,address,address)",
        log.origin,
        generation,
        SENDER,
        SENDER,
      );
      await this.send(registry, create);
    }
    const proof = plainConsistency(last?.size ?? 1, log.leaves);
    const call = calldata(
      "anchor(bytes32,uint64,bytes32,bytes32[])",
      logId,
      size,
      root,
      128,
      proof.length,
      ...proof,
    );
    anchor.time = Number((await this.send(registry, call)).timestamp);
    log.anchors.push(anchor);
    return anchor;
  }

  /** Mines until a block later than all anchors so far is final. */
  async finalize(): Promise<void> {
    await this.call("evm_increaseTime", 12);
    await this.call("anvil_mine", 3);
  }

  /** Gives each of this chain's anchors its evidence in the latest block, and returns that block's hash. */
  async addEvidence(...logs: TestLog[]): Promise<Hex> {
    const block = await this.call<Block>("eth_getBlockByNumber", "latest", false);
    for (const log of logs) {
      for (const anchor of log.anchors.filter(({ chain_id }) => chain_id === this.chainId)) {
        const slot = slotOf(logIdFor(log, anchor), anchor.size, anchor.root);
        const proof = await this.call<Proof>("eth_getProof", anchor.registry, [slot], block.number);
        const [account_proof, storage_proof] = [proof.accountProof, proof.storageProof[0].proof];
        anchor.evidence = { header: headerRlp(block), account_proof, storage_proof };
      }
    }
    return block.hash;
  }

  private async send(to: Hex, data: string): Promise<Block> {
    const transaction = await this.call<Hex>("eth_sendTransaction", { from: SENDER, to, data });
    for (const deadline = Date.now() + 60_000; Date.now() < deadline;) {
      await sleep(5);
      const mined = await this.call<{ status: Hex; blockHash: Hex } | null>(
        "eth_getTransactionReceipt",
        transaction,
      );
      if (!mined) continue;
      assert.equal(mined.status, "0x1");
      return this.call<Block>("eth_getBlockByHash", mined.blockHash, false);
    }
    assert.fail("the transaction was never mined");
  }
}
