"""A folder with a log, an empty home and a cleared environment, in which `peaklog` and the clients run."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from harness.script import Json

# How many seconds any one process may take. It is generous, because CI machines are slow.
MAX_WAIT = 180
# Every private text in these tests starts with this, so that one search finds any leak.
CANARY = "CANARY_"


class Workspace:
    def __init__(self, root: Path) -> None:
        self.binary = Path(os.environ["PEAKLOG_BIN"])
        self.folder = root / "work"
        self.home = root / "home"
        self.folder.mkdir()
        self.home.mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.binary.parent}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
        }
        self.peaklog("init")

    def run(
        self, *command: str | Path, env: dict[str, str] | None = None, exit_code: int | None = 0
    ) -> subprocess.CompletedProcess[str]:
        """Runs any program in the folder, and checks its exit code unless that is `None`."""
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=MAX_WAIT,
        )
        assert exit_code in (None, done.returncode), (
            f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def peaklog(self, *arguments: str, exit_code: int | None = 0) -> str:
        return self.run(self.binary, *arguments, exit_code=exit_code).stdout

    def json(self, *arguments: str, exit_code: int | None = 0) -> Json:
        document: Json = json.loads(self.peaklog(*arguments, "--json", exit_code=exit_code))
        return document

    def token(self, name: str, scope: str) -> str:
        return self.peaklog("token", "create", name, "--scope", scope).strip()

    def events(self, kind: str | None = None) -> list[Json]:
        """The events of all runs, or those of one kind, in the order in which they were stored."""
        lines = self.peaklog("export", "--format", "jsonl").splitlines()
        events = [json.loads(line)["event"] for line in lines]
        return [event for event in events if kind in (None, event["kind"])]

    def stores(self, text: str) -> bool:
        """Whether any file in the log's folder holds this text."""
        files = [path for path in (self.folder / ".peaklog").rglob("*") if path.is_file()]
        return any(text.encode() in path.read_bytes() for path in files)


class Node:
    """`peaklog serve` on a port of its own."""

    def __init__(self, work: Workspace) -> None:
        self.output_file = work.folder.parent / "node.log"
        with self.output_file.open("w") as output:
            command = [str(work.binary), "serve", "--listen", "127.0.0.1:0"]
            self.process = subprocess.Popen(
                command, cwd=work.folder, env=work.env, stdout=output, stderr=output
            )
        deadline = time.monotonic() + MAX_WAIT
        while not (found := re.search(r"listening on (http://127\.0\.0\.1:\d+)\D", self.output())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise AssertionError(f"the node did not start:\n{self.output()}")
            time.sleep(0.02)
        self.url = found[1]

    def output(self) -> str:
        return self.output_file.read_text()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(MAX_WAIT)
