/** A reviewer at a node's console, with a proxy in between that a test can make fail. */
import { readFileSync } from "node:fs";
import { request as forward, type ServerResponse } from "node:http";
import type { TestContext } from "node:test";
import type { BrowserContextOptions, Page } from "playwright-core";
import { PAGE_PATH } from "../../tools/page.js";
import { Reader } from "./browser.js";
import type { RunningNode } from "./node.js";
import { serve } from "./server.js";

export const HOSTILE = '<img src=x onerror=alert(1)></a><script>alert(2)</script>\u202e"&#';
export const PHONE: BrowserContextOptions = { viewport: { width: 360, height: 700 } };

export interface Console {
  url: string;
  /** While this is set, it answers each request to the API in the node's place. */
  fault: ((response: ServerResponse) => void) | null;
  visit: (t: TestContext, view: string, options?: BrowserContextOptions) => Promise<Reader>;
  signedIn: (t: TestContext, view: string, options?: BrowserContextOptions) => Promise<Reader>;
}

export const press = (page: Page, name: string): Promise<void> =>
  page.getByRole("button", { name, exact: true }).click();

export const follow = (page: Page, name: string | RegExp): Promise<void> =>
  page.getByRole("link", { name, exact: true }).first().click();

export const sees = (page: Page, text: string | RegExp, within = "#console"): Promise<void> =>
  page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();

export async function enter(page: Page, token: string): Promise<void> {
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
}

/** The proxy serves the page as it was last built, so the binary need not be built again for it. */
export async function consoleOf(node: RunningNode): Promise<Console> {
  const url = await serve((_, response, { url: path = "", headers }) => {
    if (path === "/") {
      response.writeHead(200, { "content-type": "text/html" }).end(readFileSync(PAGE_PATH));
    } else if (served.fault) {
      served.fault(response);
    } else {
      const onward = forward(node.url + path, { headers, agent: false }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode ?? 500, reply.headers)),
      );
      onward.on("error", () => response.destroy()).end();
    }
  });
  const served: Console = {
    url,
    fault: null,
    visit: (t, view, options) => Reader.open(t, { url: `${url}/${view}`, ...options }),
    async signedIn(t, view, options) {
      const reader = await served.visit(t, view, options);
      await enter(reader.page, node.tokens.read);
      return reader;
    },
  };
  return served;
}
