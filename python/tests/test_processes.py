"""Threads, forks and Ctrl-C."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import peaklog
from support import MAX_WAIT, Proxy, bodies, cli, kinds, run, token, until

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def program(source: str) -> list[str]:
    return [sys.executable, "-c", "import os, sys, threading, time, peaklog\n" + textwrap.dedent(source)]


def test_many_threads_share_a_run(log: peaklog.Log) -> None:
    with log.run() as shared, ThreadPoolExecutor(16) as threads:
        seqs = list(threads.map(lambda number: shared.record("step", input=number).seq, range(200)))
    assert sorted(seqs) == list(range(1, 201))
    peaklog.verify(shared.export(), origin=log.origin, check_time=False)


def test_a_wait_does_not_hold_the_gil(remote: peaklog.Log, proxy: Proxy) -> None:
    proxy.open_gate.clear()
    with ThreadPoolExecutor() as threads:
        waiting: list[Future[Any]] = [threads.submit(remote.status), threads.submit(remote.stamp_value, 1)]
        until(lambda: len(proxy.requests) == 2)
        assert not any(call.done() for call in waiting)
        proxy.open_gate.set()
        assert all(call.result() for call in waiting)


def work_in_child(log: peaklog.Log, parent: peaklog.Run, number: int) -> str:
    with parent, log.run() as child:
        parent.record("step", input=number)
    path = Path(f"file-{number}")
    path.write_text(str(number))
    log.stamp(path)
    peaklog.verify(path, origin=log.origin, check_time=False)
    return child.id


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_of_multiprocessing_record_in_their_parents_run(log: peaklog.Log, method: str) -> None:
    with log.run() as parent:
        # The parent has used all of the library's threads before it forks.
        work_in_child(log, log.join(parent.id), 9)
        with multiprocessing.get_context(method).Pool(2) as pool:
            children = pool.starmap_async(work_in_child, [(log, parent, n) for n in range(4)]).get(MAX_WAIT)
        assert log.show(parent.id).state == "open"
    assert kinds(log, parent.id) == ["step"] * 5
    assert {log.show(child).parent_run for child in children} == {parent.id}


def test_a_worker_loses_nothing_when_the_server_that_forked_it_exits() -> None:
    # If the child had inherited SQLite's locks in memory only, the parent would remove the WAL under it.
    source = """
        log = peaklog.open(create=True)
        with log.run("server") as run:
            started, tell_started = os.pipe()
            parent_gone, held_by_parent = os.pipe()
            if os.fork() == 0:
                os.close(held_by_parent)
                worker = log.run("worker")
                os.write(tell_started, b"!")
                os.read(parent_gone, 1)
                worker.record("after")
                os._exit(0)
            os.read(started, 1)
        log.close()
    """
    run(*program(source))
    assert kinds(peaklog.open(), "worker") == ["after"]
    cli("check")


def test_forks_beside_threads_that_record_and_wait(folder: peaklog.Log, chain: str) -> None:
    source = """
        log = peaklog.open()
        receipt = log.stamp_value(1)
        upgraded = []
        stop = threading.Event()

        def keep_recording():
            while not stop.is_set():
                run.record("thread")

        with log.run("shared") as run:
            threads = [
                threading.Thread(target=keep_recording),
                threading.Thread(target=lambda: upgraded.append(log.upgrade(receipt, wait=True))),
            ]
            for thread in threads:
                thread.start()
            for _ in range(4):
                if os.fork() == 0:
                    run.record("child")
                    sys.exit()
                assert os.wait()[1] == 0
            stop.set()
            log.anchor(wait=True)
            for thread in threads:
                thread.join()
        assert upgraded[0].anchored
    """
    run(*program(source))
    assert len(bodies(folder, "shared", "child")) == 4
    cli("check")


def test_a_fork_that_skips_pythons_hooks_is_refused_the_folder() -> None:
    source = """
        import ctypes
        log = peaklog.open(create=True)
        if ctypes.PyDLL(None).fork() == 0:
            for call in (log.run, peaklog.open):
                try:
                    call()
                except peaklog.Error as error:
                    print(error.code, flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(*program(source)).split() == ["forked", "forked"]


def test_processes_that_create_a_log_at_once_share_one() -> None:
    command = program("sys.stdin.read(); print(peaklog.open('logs/a', create=True).origin)")
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        origins = set(threads.map(lambda process: process.communicate(timeout=MAX_WAIT)[0], processes))
    assert origins == {peaklog.open("logs/a").origin.encode() + b"\n"}


WAITS = {
    "an anchor": "log.upgrade(log.stamp_value(1), wait=True)",
    "a silent node": "peaklog.connect(silent, timeout=600).run()",
    "a silent RPC": "log.audit(rpc_url=silent)",
    "retries": "peaklog.connect(sys.argv[1], timeout=600).run()",
    "an endless file": "log.stamp('/dev/zero', output='zero.peak.json')",
}


@pytest.mark.parametrize("wait", WAITS)
def test_ctrl_c_ends_any_wait(chain: str, dead_url: str, wait: str) -> None:
    source = f"""
        import signal, socket
        signal.signal(signal.SIGINT, signal.default_int_handler)
        listener = socket.create_server(("127.0.0.1", 0))
        silent = f"http://127.0.0.1:{{listener.getsockname()[1]}}"
        log = peaklog.open()
        try:
            print(flush=True)
            {WAITS[wait]}
        except KeyboardInterrupt:
            log.run().seal()
            log.close()
            sys.exit(42)
    """
    with subprocess.Popen([*program(source), dead_url], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout is not None
            process.stdout.readline()
            time.sleep(0.3)
            os.kill(process.pid, signal.SIGINT)
            # This is shorter than any of the library's own timeouts that could end the wait.
            assert process.wait(9) == 42
        finally:
            process.kill()


def test_a_log_follows_no_change_of_folder_and_refuses_calls_once_closed(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    with peaklog.open(create=True) as log:
        monkeypatch.chdir(Path.cwd().parent)
        log.run().seal()
    with pytest.raises(peaklog.UsageError, match="closed"):
        log.status()


def test_an_exception_crosses_to_another_process() -> None:
    with pytest.raises(peaklog.UsageError) as raised:
        peaklog.open("nowhere")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.code, str(copy)) == (peaklog.UsageError, "no_log", str(raised.value))
    assert "create=True" in str(copy)


def test_an_outcome_that_still_waits_is_sent_when_the_program_ends(folder: peaklog.Log, proxy: Proxy) -> None:
    source = """
        log = peaklog.connect(sys.argv[1], token=sys.argv[2], timeout=2)
        with log.run("job").act("pay"):
            pass
        print("acted", flush=True)
        sys.stdin.read()
    """
    proxy.down_from = b'"outcome"'
    command = [*program(source), proxy.url, token("agent", "write")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as agent:
        assert agent.stdout is not None
        assert agent.stdout.readline() == "acted\n"
        assert kinds(folder, "job") == ["intent"]
        proxy.down_from = None
        proxy.is_down = False
    assert kinds(folder, "job") == ["intent", "outcome"]
