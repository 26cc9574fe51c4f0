/** Folds page/ and the verifier into one HTML file, whose policy allows its own script and style alone. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const WEB = join(import.meta.dirname, "..");
export const PAGE_PATH = join(WEB, "../anchor-node/page/index.html");

const read = (...path: string[]): string => readFileSync(join(WEB, ...path), "utf8").replaceAll("\r\n", "\n");

async function bundle(entry: string): Promise<{ text: string; inputs: string[] }> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: WEB,
    entryPoints: [entry],
    bundle: true,
    minify: true,
    lineLimit: 2000,
    legalComments: "none",
    target: "es2022",
    metafile: true,
    write: false,
  });
  const text = outputFiles.map((file) => file.text).join("");
  if (/<!--|<\/?script|<\/style/i.test(text)) throw new Error(`${entry} cannot stand inside an HTML element`);
  return { text, inputs: Object.keys(metafile.inputs) };
}

/** The notices that the bundled packages' licences ask for. Long licences are named, with their source. */
function notices(inputs: string[]): string {
  const folders = inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
  const parts = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license, repository } = JSON.parse(read(folder, "package.json")) as {
      repository: { url: string };
    } & Record<"name" | "version" | "license", string>;
    const heading = `${name} ${version}, ${license}. Source and licence: ${repository.url.replace("git+", "")}`;
    return license === "MIT" ? `${heading}\n\n${read(folder, "LICENSE").trim()}` : heading;
  });
  return ["Peaklog is licensed under MIT or Apache-2.0. This page also contains:", ...parts].join("\n\n");
}

export async function buildPage(): Promise<string> {
  const [script, style] = await Promise.all([bundle("page/main.ts"), bundle("page/style.css")]);
  const allow = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script.text)}`,
    `style-src ${allow(style.text)}`,
    "img-src data:",
    "connect-src https: http:", // The reader may name any RPC.
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  const parts: Record<string, string> = {
    policy: `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}" />
    <!-- Generated from web/page by \`npm run build:page\` in web/. -->`,
    style: `<style>${style.text}</style>`,
    script: `<script>${script.text}</script>\n<!--\n${notices(script.inputs)}\n-->`,
  };
  return read("page/index.html").replace(
    /<!-- (\w+) -->/g,
    (comment, name: string) => parts[name] ?? comment,
  );
}
