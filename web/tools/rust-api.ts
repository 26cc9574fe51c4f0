/**
 * Compares each crate's public API with its snapshot: `rust-api.ts DOC_FOLDER CRATE...`.
 * rustdoc's pages are the one account that stable Rust gives of what is reachable, macros included.
 */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { snapshot } from "../test/support/snapshot.js";

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', "#39": "'", nbsp: " " };
/** The compiler adds traits of its own from one version to the next. */
const INTERNAL = /^impl\b.*\b(Freeze|StructuralPartialEq|UnsafeUnpin|Unpin|(Ref)?UnwindSafe) for /;

function text(html: string): string {
  return html
    .replace(/<summary[^]*?<\/summary>|<a [^>]*class="tooltip"[^]*?<\/a>/g, "")
    .replace(/<\/?div[^>]*>/g, "\n")
    .replace(/<[^>]*>/g, "")
    .replace(/&(#?\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}

/** However rustdoc wrapped it. */
const oneLine = (html: string): string =>
  text(html).replace(/\s+/g, " ").replace(/\( /g, "(").replace(/,? \)/g, ")").trim().replace(/,$/, "");

function between(page: string, id: string, ...nextIds: string[]): string {
  const start = page.indexOf(`<h2 id="${id}"`);
  const ends = nextIds.map((next) => page.indexOf(`<h2 id="${next}"`)).filter((end) => end > start);
  return start < 0 ? "" : page.slice(start, Math.min(page.length, ...ends));
}

function headers(html: string, levels: string): string[] {
  const found = html.matchAll(new RegExp(`<h[${levels}] class="code-header">([^]*?)</h`, "g"));
  return Array.from(found, ([, header = ""]) => oneLine(header));
}

function describe(page: string): string[] {
  const declaration = /<pre class="rust item-decl">([^]*?)<\/pre>/.exec(page)?.[1];
  assert.ok(declaration, "rustdoc's pages have changed their form");
  const later = ["trait-implementations", "synthetic-implementations", "blanket-implementations"];
  const isDeref = /<h2 id="deref-methods[^]*/;
  const own = headers(between(page, "implementations", ...later).replace(isDeref, ""), "4");
  const traits = headers(between(page, "trait-implementations", "blanket-implementations"), "3");
  const automatic = headers(between(page, "synthetic-implementations", "blanket-implementations"), "3");
  const impls = new Set([
    ...traits,
    ...automatic,
    ...headers(between(page, "foreign-impls", "implementors"), "3"),
  ]);
  return [
    ...text(declaration)
      .split("\n")
      .filter((line) => line.trim()),
    ...own.sort(),
    ...[...impls].filter((header) => !INTERNAL.test(header)).sort(),
  ];
}

const [folder = "", ...crates] = process.argv.slice(2);
for (const crate of crates) {
  const read = (name: string): string => readFileSync(join(folder, crate, name), "utf8");
  const items = [...read("all.html").matchAll(/<li><a href="([^"#]+\.html)">([^<]+)<\/a>/g)];
  assert.ok(items.length > 0, "rustdoc's pages have changed their form");
  const blocks = items.map(
    ([, file = "", name = ""]) => [name, ...describe(read(file))].join("\n    ") + "\n",
  );
  snapshot(`${crate}.txt`, blocks.sort().join("\n"));
}
