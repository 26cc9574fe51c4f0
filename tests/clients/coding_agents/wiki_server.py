"""An MCP server over stdio with one tool, `lookup`. Its argument is a file that lists the calls."""

import json
import sys
from pathlib import Path
from typing import Any

SCHEMA = {"type": "object", "properties": {"url": {"type": "string"}, "note": {"type": "string"}}}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        info = {"name": "wiki", "version": "1"}
        capabilities: dict[str, Any] = {"tools": {}}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}}
    if method == "tools/list":
        tool = {"name": "lookup", "description": "Looks a page up.", "inputSchema": SCHEMA}
        return {"result": {"tools": [tool]}}
    if method == "tools/call":
        with Path(sys.argv[1]).open("a") as calls:
            print(params["name"], file=calls)
        return {"result": {"content": [{"type": "text", "text": "CANARY_PAGE"}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
