/** The committed page in headless Chromium. */
import assert from "node:assert/strict";
import { after, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { PAGE_PATH } from "../../tools/page.js";
import { needs, onPath } from "./environment.js";

const executablePath =
  process.env.PEAKLOG_CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome");
export const needsChromium = needs(executablePath, "no Chromium: install it, or set PEAKLOG_CHROMIUM");

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());

type Files = Record<string, string | Buffer>;

export class Reader {
  /** Everything that the page sent anywhere. */
  readonly requests: { url: string; body: string }[] = [];
  /** Uncaught errors, policy violations and dialogs. Any that are left fail the test. */
  readonly problems: string[] = [];

  private constructor(readonly page: Page) {}

  static async open(
    test: TestContext,
    options: BrowserContextOptions & { url?: string } = {},
  ): Promise<Reader> {
    browser ??= chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    const { url = pathToFileURL(PAGE_PATH).href, ...context } = options;
    const page = await (await browser).newPage({ viewport: { width: 1180, height: 900 }, ...context });
    page.setDefaultTimeout(60_000);
    await page.goto(url);

    const reader = new Reader(page);
    page.on("request", (request) =>
      reader.requests.push({ url: request.url(), body: request.postData() ?? "" }),
    );
    page.on("pageerror", (error) => reader.problems.push(error.message));
    page.on("dialog", (dialog) => reader.problems.push(dialog.message()));
    page.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) reader.problems.push(message.text());
    });
    test.after(async () => {
      await page.close();
      assert.deepEqual(reader.problems, []);
    });
    return reader;
  }

  /** Adds files, by name and contents, to those already chosen, and waits for the verdict's label. */
  async add(files: Files): Promise<string> {
    const picked = Object.entries(files).map(([name, contents]) => ({
      name,
      mimeType: "application/octet-stream",
      buffer: Buffer.from(contents),
    }));
    await this.page.setInputFiles("#files", picked);
    return this.label();
  }

  /** Takes away all the chosen files. */
  async clear(): Promise<void> {
    await this.page.evaluate("document.querySelector('#chosen li:last-child button')?.click()");
  }

  /** Chooses these files in place of any others, and presses Check if an endpoint has been entered. */
  async choose(files: Files): Promise<string> {
    await this.clear();
    const label = await this.add(files);
    return (await this.page.inputValue("#rpc")) ? this.checkWith({}) : label;
  }

  /** Fills in settings, by the ids of their inputs. */
  async set(settings: Record<string, string>): Promise<void> {
    for (const [id, value] of Object.entries(settings)) {
      if (await this.page.isVisible(`#more:not([open]):has(#${id})`)) await this.page.click("#more summary");
      await (id === "mode" ? this.page.selectOption("#mode", value) : this.page.fill(`#${id}`, value));
    }
  }

  async checkWith(settings: Record<string, string>): Promise<string> {
    await this.set(settings);
    await this.page.getByRole("button", { name: "Check", exact: true }).click();
    return this.label();
  }

  async label(): Promise<string> {
    return (await this.page.textContent("#label")) ?? "";
  }

  text(selector: string): Promise<string> {
    return this.page.innerText(selector);
  }

  /** The state of each step from the record to the chain. */
  steps(): Promise<string[]> {
    return this.page.locator("#path .state").allInnerTexts();
  }

  fitsItsWidth(): Promise<boolean> {
    return this.page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth");
  }

  /** Prints on Letter paper, which is shorter than A4, and counts the pages. It saves them like a picture. */
  async printedPages(name: string): Promise<number> {
    const folder = process.env.PEAKLOG_SCREENSHOTS;
    const pdf = await this.page.pdf({ format: "Letter", path: folder && `${folder}/${name}.pdf` });
    return pdf.toString("latin1").match(/\/Type \/Page\b/g)?.length ?? 0;
  }

  /** Saves a picture for people to look at, if PEAKLOG_SCREENSHOTS names a folder. */
  async photograph(name: string): Promise<void> {
    const folder = process.env.PEAKLOG_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });
  }
}
