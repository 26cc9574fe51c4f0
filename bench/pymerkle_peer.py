"""Appends batches of 10,000 digests to pymerkle's SQLite tree.

Each line of stdin is a number of batches, and is answered with the seconds that they took.
"""

import os
import sys
import time

from pymerkle import SqliteTree


def main(database: str) -> None:
    with SqliteTree(database) as tree:
        for line in sys.stdin:
            seconds = 0.0
            for _ in range(int(line)):
                batch = [os.urandom(32) for _ in range(10_000)]
                started = time.perf_counter()
                tree.append_entries(batch)
                seconds += time.perf_counter() - started
            print(seconds, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
