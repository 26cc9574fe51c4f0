/** What the package exports, with every type of its own that those lead to. */
import assert from "node:assert/strict";
import { dirname, resolve } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import manifest from "../package.json" with { type: "json" };
import { inRepository, readJson, scratchFolder } from "./support/environment.js";
import { snapshot } from "./support/snapshot.js";

/** Writes the package's declarations, and reads them as a user's compiler would. */
function declarations(outDir: string): ts.Program {
  const web = inRepository("web");
  const config = ts.parseJsonConfigFileContent(readJson(resolve(web, "tsconfig.build.json")), ts.sys, web);
  const options = { ...config.options, outDir, emitDeclarationOnly: true, removeComments: true };
  assert.deepEqual(ts.createProgram(config.fileNames, options).emit().diagnostics, []);
  return ts.createProgram([resolve(outDir, "index.d.ts")], { ...options, rootDir: outDir });
}

test("the exports and their types are those of the snapshot", () => {
  const folder = scratchFolder();
  const program = declarations(folder);
  const checker = program.getTypeChecker();
  const index = program.getSourceFile(resolve(folder, "index.d.ts"));
  const entry = index && checker.getSymbolAtLocation(index);
  assert.ok(entry);

  const texts = new Set<string>();
  function follow(symbol: ts.Symbol): void {
    const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    for (const declaration of target.declarations ?? []) {
      const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      const isOurs = dirname(declaration.getSourceFile().fileName).startsWith(folder);
      if (!isOurs || ts.isSourceFile(statement) || !ts.isSourceFile(statement.parent)) continue;
      const text = statement.getText().replace(/^(export )?(declare )?|^ *private .*\n/gm, "");
      if (texts.has(text)) continue;
      texts.add(text);
      visit(statement);
    }
  }
  function visit(node: ts.Node): void {
    const symbol = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node) : undefined;
    if (symbol) follow(symbol);
    node.forEachChild(visit);
  }
  const exported = checker.getExportsOfModule(entry);
  exported.forEach(follow);

  const names = exported.map(({ name }) => `export ${name}`).sort();
  const head = [`node ${manifest.engines.node}`, `entry points ${Object.keys(manifest.exports).join(" ")}`];
  snapshot("typescript.txt", [...head, ...names, "", ...[...texts].sort(), ""].join("\n"));
});
