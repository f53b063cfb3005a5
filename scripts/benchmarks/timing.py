"""Side-by-side timing, shared by the benchmarks."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"

Contestant = Callable[[], float]
"""Runs one round and gives its milliseconds."""


def stream_program(name: str, *arguments: object) -> Iterator[str]:
    """Gives each line of output as it comes."""
    command = [str(PROGRAMS / name), *map(str, arguments)]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MALLOC_")}  # for the peers
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        yield from process.stdout or []
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)


def run_program(name: str, *arguments: object) -> str:
    return "".join(stream_program(name, *arguments))


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def race(title: str, ours: Contestant, peers: dict[str, Contestant], rounds: int) -> None:
    """Takes turns, so that a change in the machine's speed falls on all alike, and prints medians."""
    contestants = {"evact": ours, **peers}
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            time.sleep(0.3)  # lets the last one's threads stop spinning
            times[name].append(contestant())
    medians = {name: statistics.median(values) for name, values in times.items()}
    print(f"\n{title}")
    for name, median in sorted(medians.items(), key=lambda entry: entry[1]):
        print(f"  {name:<58}{median:8.1f} ms {median / medians['evact']:6.2f}x", flush=True)
