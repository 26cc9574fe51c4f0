"""Records one durable event at a time, with 200 bytes in and 200 out, in the way that the arguments name.

Each line of stdin is a number of events. It is answered with the microseconds of CPU that each took, over all
of the process's threads, and with the events a second.

Each peer is called at its store, in this process, and contacts nothing.
"""

import os
import sys
import time
from collections.abc import Callable

Record = Callable[[str, str], object]


def peaklog_recorder(folder: str) -> Record:
    import peaklog

    run = peaklog.open(folder, create=True).run()
    return lambda prompt, reply: run.record(
        "llm_call", model="m-1", input=prompt, output=reply
    )


def aegis_recorder(folder: str) -> Record:
    from aegis.core.crypto_audit import CryptographicAuditLedger

    ledger = CryptographicAuditLedger(
        f"{folder}/ledger.jsonl", signing_key=os.urandom(32).hex()
    )
    return lambda prompt, reply: ledger.commit_forensic(
        state_id=prompt[:32],
        request_bytes=prompt.encode(),
        response_bytes=reply.encode(),
        model="m-1",
    )


def noirebox_recorder(folder: str) -> Record:
    from noirebox.chain import KeyPair
    from noirebox.store import EventStore

    store = EventStore(f"{folder}/events.db")
    key = KeyPair.generate()
    return lambda prompt, reply: store.append(
        "llm_call", {"model": "m-1", "input": prompt, "output": reply}, key
    )


def bare_recorder(folder: str) -> Record:
    file = os.open(f"{folder}/events", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def record(prompt: str, reply: str) -> None:
        os.write(file, f"{prompt} {reply}\n".encode())
        os.fsync(file)

    return record


RECORDERS = {
    "peaklog": peaklog_recorder,
    "aegis": aegis_recorder,
    "noirebox": noirebox_recorder,
    "bare": bare_recorder,
}


def main(name: str, folder: str) -> None:
    os.makedirs(folder)
    record = RECORDERS[name](folder)
    for line in sys.stdin:
        events = [
            (os.urandom(100).hex(), os.urandom(100).hex()) for _ in range(int(line))
        ]
        cpu_before = time.process_time()
        started = time.perf_counter()
        for prompt, reply in events:
            record(prompt, reply)
        rate = len(events) / (time.perf_counter() - started)
        cpu = 1e6 * (time.process_time() - cpu_before) / len(events)
        print(cpu, rate, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
