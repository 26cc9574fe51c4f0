// Starts an Ethereum node for a test:  node start.mjs hardhat|amsterdam|op|ethereumjs FOLDER
//
// EthereumJS binds its peer port to every address, so each node runs in a network namespace of its own.
// Its RPC is reached through two relays that pass bytes on unchanged:
//
//   test ─► a free port on loopback ─► FOLDER/rpc.sock ─► the node's port, inside the namespace
import { spawn } from "node:child_process";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { relay } from "./relay.mjs";

const [name, folder] = process.argv.slice(2);
const namespaces = ["--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"];
const inside = [process.execPath, join(import.meta.dirname, "inside.mjs"), name, folder];
const child = spawn("unshare", [...namespaces, ...inside], { stdio: ["pipe", "pipe", "inherit"] });
child.on("exit", () => process.exit(1));

child.stdout.once("data", () => {
  const server = createServer((socket) => relay(socket, connect(join(folder, "rpc.sock"))));
  server.listen(0, "127.0.0.1", () => console.log(`Listening on 127.0.0.1:${server.address().port}`));
});
