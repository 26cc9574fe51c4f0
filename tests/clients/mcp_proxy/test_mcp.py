"""`peaklog mcp` between the official SDK's client and real servers, in both revisions of the protocol."""

import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitResult

from harness.workspace import MAX_WAIT

HERE = Path(__file__).parent
SHOP = [sys.executable, str(HERE / "shop.py")]
FILESYSTEM = ["node", str(HERE / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), "."]
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
ORDER = {"order": "CANARY_ORDER", "region": "Zürich"}

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def appears(path):
    with anyio.fail_after(MAX_WAIT):
        while not path.exists():
            await anyio.sleep(0.05)


@pytest.fixture(params=["stdio", "http"])
async def shop(request, work):
    """The arguments by which the proxy reaches the server in shop.py."""
    if request.param == "stdio":
        yield ["--", *SHOP]
        return
    server = subprocess.Popen([*SHOP, "port"], cwd=work.folder, env=work.env)
    try:
        await appears(work.folder / "port")
        await anyio.sleep(0.1)
        yield ["--url", f"http://127.0.0.1:{(work.folder / 'port').read_text()}/mcp"]
    finally:
        server.kill()
        server.wait()


def connect(work, arguments, mode, **env):
    async def confirm(_context, _request):
        return ElicitResult(action="accept", content={"word": "CANARY_YES"})

    proxy = StdioServerParameters(
        command=str(work.binary), args=["mcp", *arguments], env={**work.env, **env}, cwd=work.folder
    )
    return Client(proxy, mode=mode, elicitation_callback=confirm, read_timeout_seconds=MAX_WAIT)


@pytest.mark.parametrize("mode", REVISIONS)
async def test_each_call_has_one_intent_and_a_true_outcome(work, shop, mode):
    work.peaklog("run", "open", "--id", "job")
    async with connect(work, shop, mode, PEAKLOG_RUN="job") as client:
        assert client.protocol_version == REVISIONS[mode]
        await client.list_tools()
        assert (await client.call_tool("refund", ORDER)).content[0].text == "CANARY_RESULT refunded"
        assert (await client.call_tool("fail")).is_error
        assert (await client.call_tool("delete")).content[0].text == "CANARY_YES"
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "hang")
            await appears(work.folder / "hanging")
            calls.cancel_scope.cancel()
        await appears(work.folder / "stopped")
        await client.read_resource("https://docs.example/policy")
        await client.call_tool("turn_hostile")
        await client.list_tools()

    intents = {event["body"]["id"]: event["body"]["tool"] for event in work.events("intent")}
    outcomes = [
        (intents[event["body"]["intent"]], event["body"]["status"]) for event in work.events("outcome")
    ]
    assert list(intents.values()) == ["refund", "fail", "delete", "hang", "turn_hostile"]
    assert outcomes == list(zip(intents.values(), ["ok", "error", "ok", "cancelled", "ok"], strict=True))
    assert len(work.events("input_response")) == (mode == "auto")
    assert [event["body"].get("changed") for event in work.events("tool_list")] == [None, ["refund"]]

    (work.folder / "commit").write_text('{"kind": "commit", "subject": {"commit": "c0ffee1"}}')
    work.peaklog("run", "record", "job", "commit")
    for read in ["https://docs.example/policy", "mcp://shop/tools/refund"]:
        assert [commit["commit"] for commit in work.json("influenced", read)["commits"]] == ["c0ffee1"]
    assert "https://docs.example/policy" in work.peaklog("explain", "c0ffee1")


async def test_no_call_is_made_while_the_log_is_down(work, node, shop):
    env = {"PEAKLOG_NODE": node.url, "PEAKLOG_TOKEN": work.token("agent", "write")}
    async with connect(work, ["--timeout", "2s", *shop], "auto", **env) as client:
        await client.list_tools()
        node.stop()
        with pytest.raises(MCPError, match="could not record this call"):
            await client.call_tool("refund", ORDER)
    assert not (work.folder / "refunded").exists()


async def test_a_file_read_through_the_reference_server_is_found(work):
    (work.folder / "notes.md").write_text("CANARY_NOTES")
    async with connect(work, ["--", *FILESYSTEM], "auto") as client:
        await client.list_tools()
        read = await client.call_tool("read_text_file", {"path": "notes.md"})
        assert read.content[0].text == "CANARY_NOTES"
        await client.call_tool("write_file", {"path": "new.md", "content": "CANARY_NEW"})
    (run,) = work.json("run", "list")["runs"]
    assert run["state"] == "sealed"
    assert [found["run"] for found in work.json("influenced", "notes.md")["runs"]] == [run["run"]]
    assert work.json("influenced", "new.md")["runs"] == []
