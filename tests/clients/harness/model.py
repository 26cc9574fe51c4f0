"""A model server on loopback that follows a script."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness import anthropic_protocol, gemini_protocol, openai_protocol
from harness.script import Answer, Json, Reply, Script, Step, Stream

# The end of a request's path, and what answers it. Another protocol adds its rows here.
ROUTES: dict[str, Callable[[Json, Script], Reply]] = {
    "/chat/completions": openai_protocol.chat_completions,
    "/responses": openai_protocol.responses,
    "/embeddings": openai_protocol.embeddings,
    "/v1/messages": anthropic_protocol.messages,
    ":streamGenerateContent": gemini_protocol.stream_generate_content,
}


class Model(ThreadingHTTPServer):
    """Serves until `close`. It keeps the body of every request in `requests`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = Script([Answer("The test gave no script.")])
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def follow(self, *steps: Step) -> None:
        self.script = Script(list(steps))

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        path = urlsplit(self.path).path
        route = next((route for end, route in ROUTES.items() if path.endswith(end)), None)
        if route is None:
            self.send_error(404)
            return
        request = json.loads(body)
        self.server.requests.append(request)
        reply = route(request, self.server.script)
        if isinstance(reply, Stream):
            self.reply("text/event-stream", "".join(server_sent_event(*event) for event in reply.events))
        else:
            self.reply("application/json", json.dumps(reply))

    def reply(self, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(200)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def server_sent_event(name: str | None, data: Json | str) -> str:
    heading = f"event: {name}\n" if name else ""
    return f"{heading}data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
