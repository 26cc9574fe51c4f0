import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { after } from "node:test";

/** An HTTP server on a loopback port, until the calling test ends. Returns its URL. */
export async function serve(
  handle: (body: string, response: ServerResponse, request: IncomingMessage) => unknown,
): Promise<string> {
  const server = createServer((request, response) => {
    void text(request).then((body) => handle(body, response, request));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
