"""Setting up and starting each real agent, against the scripted model."""

import json
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from harness.model import Model
from harness.script import Answer, Json, ToolCall
from harness.workspace import MAX_WAIT, Workspace

HERE = Path(__file__).parent
PACKAGES = HERE / "node_modules"
PROMPT = "CANARY_PROMPT Do what issue.md says."


def write_json(path: Path, value: Json) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))


class Agent(ABC):
    name: str
    # The status that its hooks can tell for a command that exits with 7.
    failed_status: str | None = "error"

    def __init__(self, work: Workspace, model: Model) -> None:
        self.work = work
        self.model = model
        self.mcp_calls = work.folder.parent / "mcp-calls"

    def proxy_arguments(self) -> list[str]:
        return ["mcp", "--", sys.executable, str(HERE / "wiki_server.py"), str(self.mcp_calls)]

    def converse(self, *calls: ToolCall, folder: str = ".") -> None:
        self.model.follow(*calls, Answer("CANARY_ANSWER Done."))
        self.work.run("sh", "-c", 'cd "$0" && exec "$@"', folder, *self.command(), env=self.variables())

    def tool_results(self) -> str:
        """What the agent last told the model, which holds every tool's result."""
        return max((json.dumps(request) for request in self.model.requests), key=len)

    @abstractmethod
    def configure(self, mcp_variables: dict[str, str] | None = None) -> None:
        """Writes the user's own settings. With `mcp_variables` they name the wiki's MCP server."""

    @abstractmethod
    def trust(self) -> None:
        """Does what the user does when the agent asks about the folder and its hooks."""

    @abstractmethod
    def command(self) -> list[str | Path]: ...

    @abstractmethod
    def variables(self) -> dict[str, str]: ...

    @abstractmethod
    def shell(self, command: str) -> ToolCall: ...

    @abstractmethod
    def read(self, path: str) -> ToolCall: ...

    @abstractmethod
    def write(self, path: str, text: str) -> ToolCall: ...

    @abstractmethod
    def lookup(self, arguments: Json) -> ToolCall: ...


class ClaudeCode(Agent):
    name = "claude-code"

    def configure(self, mcp_variables: dict[str, str] | None = None) -> None:
        server = {"command": "peaklog", "args": self.proxy_arguments(), "env": mcp_variables}
        write_json(self.work.home / ".claude.json", {"mcpServers": {"wiki": server} if mcp_variables else {}})

    def trust(self) -> None:
        """With `-p` it does not ask."""

    def command(self) -> list[str | Path]:
        program = PACKAGES / "@anthropic-ai/claude-code/cli-wrapper.cjs"
        return ["node", program, "-p", PROMPT, "--allowedTools", "Bash,Read,Write,mcp__wiki__lookup"]

    def variables(self) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_MODEL": "claude-sonnet-4-5",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": self.work.env["TMPDIR"],
        }

    def shell(self, command: str) -> ToolCall:
        return ToolCall("Bash", {"command": command})

    def read(self, path: str) -> ToolCall:
        return ToolCall("Read", {"file_path": str(self.work.folder / path)})

    def write(self, path: str, text: str) -> ToolCall:
        return ToolCall("Write", {"file_path": str(self.work.folder / path), "content": f"{text}\n"})

    def lookup(self, arguments: Json) -> ToolCall:
        return ToolCall("mcp__wiki__lookup", arguments)


class Codex(Agent):
    name = "codex"
    failed_status = None
    program = PACKAGES / "@openai/codex/bin/codex.js"

    def add_settings(self, text: str) -> None:
        (self.work.home / ".codex").mkdir(exist_ok=True)
        with (self.work.home / ".codex/config.toml").open("a") as settings:
            print(text, file=settings)

    def configure(self, mcp_variables: dict[str, str] | None = None) -> None:
        self.add_settings(f"""
            model = "gpt-5.1-codex"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            sandbox_mode = "workspace-write"
            sandbox_workspace_write.exclude_slash_tmp = true
            sandbox_workspace_write.writable_roots = ["{self.work.folder}/.git"]
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
        """)
        if mcp_variables:
            self.add_settings(f"""
                [mcp_servers.wiki]
                command = "peaklog"
                args = {json.dumps(self.proxy_arguments())}
                default_tools_approval_mode = "approve"
                [mcp_servers.wiki.env]
            """)
            for name, value in mcp_variables.items():
                self.add_settings(f'{name} = "{value}"')

    def trust(self) -> None:
        self.add_settings(f'[projects."{self.work.folder}"]\ntrust_level = "trusted"')
        for hook in self.list_hooks():
            self.add_settings(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"')

    def list_hooks(self) -> list[Json]:
        """Asks Codex itself, so that the hashes do not come from the code under test."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.work.folder)]}},
        ]
        command = ["node", str(self.program), "app-server"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.work.folder, env=self.work.env, stdin=pipe, stdout=pipe, text=True
        ) as server:
            assert server.stdin and server.stdout
            for request in requests:
                print(json.dumps(request), file=server.stdin, flush=True)
                while (reply := json.loads(server.stdout.readline())).get("id") != request["id"]:
                    pass
            server.stdin.close()
            server.wait(MAX_WAIT)
        hooks: list[Json] = reply["result"]["data"][0]["hooks"]
        return hooks

    def command(self) -> list[str | Path]:
        return ["node", self.program, "exec", PROMPT]

    def variables(self) -> dict[str, str]:
        return {}

    def shell(self, command: str) -> ToolCall:
        return ToolCall("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def read(self, path: str) -> ToolCall:
        return self.shell(f"cat {path}")

    def write(self, path: str, text: str) -> ToolCall:
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        return self.shell(f"apply_patch <<'EOF'\n{patch}\nEOF\n")

    def lookup(self, arguments: Json) -> ToolCall:
        return ToolCall("lookup", arguments, namespace="mcp__wiki")


class GeminiCli(Agent):
    name = "gemini-cli"

    def configure(self, mcp_variables: dict[str, str] | None = None) -> None:
        server = {"command": "peaklog", "args": self.proxy_arguments(), "env": mcp_variables}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "mcpServers": {"wiki": server} if mcp_variables else {},
        }
        write_json(self.work.home / ".gemini/settings.json", settings)

    def trust(self) -> None:
        write_json(self.work.home / ".gemini/trustedFolders.json", {str(self.work.folder): "TRUST_FOLDER"})

    def command(self) -> list[str | Path]:
        program = PACKAGES / "@google/gemini-cli/bundle/gemini.js"
        return ["node", program, "--yolo", "--model", "gemini-2.5-pro", "-p", PROMPT]

    def variables(self) -> dict[str, str]:
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            # Otherwise it starts itself a second time, with more memory.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def shell(self, command: str) -> ToolCall:
        return ToolCall("run_shell_command", {"command": command})

    def read(self, path: str) -> ToolCall:
        return ToolCall("read_file", {"file_path": path})

    def write(self, path: str, text: str) -> ToolCall:
        return ToolCall("write_file", {"file_path": path, "content": f"{text}\n"})

    def lookup(self, arguments: Json) -> ToolCall:
        return ToolCall("mcp_wiki_lookup", arguments)
