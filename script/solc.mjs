#!/usr/bin/env node
// @ts-check
// Lets forge use the compiler pinned in package.json instead of downloading one.
import { text } from "node:stream/consumers";
import solc from "solc";

const args = process.argv.slice(2);
if (args.includes("--version")) {
  const version = solc.version().replace(".Emscripten.clang", "");
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${version}`);
} else if (args.includes("--standard-json")) {
  console.log(solc.compile(await text(process.stdin)));
} else {
  // Succeeding here would let an analyser report a clean result for code it never compiled.
  console.error("solc.mjs: only --version and --standard-json are supported");
  process.exitCode = 2;
}
