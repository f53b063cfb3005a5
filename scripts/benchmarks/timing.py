"""Side-by-side timing, shared by the benchmarks."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"

Contestant = Callable[[], float]
"""Runs one round and gives its measure, of which less is better."""


@dataclass(frozen=True)
class Setting:
    folder: Path
    """For files that last as long as the benchmark."""
    threads: int
    rounds: int
    networks: tuple[str, ...]
    batches: tuple[int, ...]
    videos: tuple[Path, ...]
    models: tuple[Path, ...]
    data: Path | None


def own_environment() -> dict[str, str]:
    """Without the allocator's settings, which are for the peers, and without the cache of features."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("MALLOC_")}
    return kept | {"EVACT_FEATURE_CACHE_MB": "0"}


def stream_program(name: str, *arguments: object) -> Iterator[str]:
    """Gives each line of output as it comes."""
    command = [str(PROGRAMS / name), *map(str, arguments)]
    with subprocess.Popen(command, env=own_environment(), stdout=subprocess.PIPE, text=True) as process:
        yield from process.stdout or []
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)


def run_program(name: str, *arguments: object) -> str:
    return "".join(stream_program(name, *arguments))


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def report(title: str, measures: dict[str, float], unit: str = "ms") -> None:
    """Gives each as a multiple of each of those whose names start with evact."""
    ours = [name for name in measures if name.startswith("evact")]
    print(f"\n{title}\n  {'':<66}" + "".join(f"{'/ ' + name:>14}" for name in ours))
    for name, measure in sorted(measures.items(), key=lambda entry: entry[1]):
        ratios = "".join(f"{measure / measures[own]:13.2f}x" for own in ours)
        print(f"  {name:<54}{measure:9.1f} {unit:<2}{ratios}", flush=True)


def race(title: str, contestants: dict[str, Contestant], rounds: int, unit: str = "ms") -> None:
    """Takes turns, so that a change in the machine's speed falls on all alike, and reports each one's best round."""
    measures: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            time.sleep(0.25)  # lets the last one's threads stop spinning
            measures[name].append(contestant())
    report(title, {name: min(values) for name, values in measures.items()}, unit)
