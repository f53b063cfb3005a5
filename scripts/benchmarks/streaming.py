"""One update of a stream in evact against computing the window again under torch.compile."""

import time
from functools import partial
from pathlib import Path

import torch

import peers
from inference import timed
from models import make_network
from timing import Contestant, Setting, race, stream_program
from videos import generate_video


def time_update(model: Path, video: Path, precision: str, threads: int) -> float:
    """From line to line of a timeline, so with decoding and resizing, which the peer is spared."""
    options = ["--timeline", "--threshold", 0.5, "--precision", precision, "--threads", threads]
    times = [time.perf_counter() for _ in stream_program("evact", "predict", model, video, *options)]
    return 1000 * (times[-2] - times[0]) / (len(times) - 2)  # the last window may be a shorter step


def repeated(contestant: Contestant, count: int) -> Contestant:
    return lambda: count * contestant()


def benchmark_streaming(setting: Setting) -> None:
    precision = peers.FLOATS[-1]
    for name, window, crops, seconds in [("default", (3, 5, 168, 224), 1, 12), ("i3d", (3, 32, 256, 256), 3, 5)]:
        network = make_network(name, setting)
        video = generate_video(setting.folder / "stream.mp4", "320x240", seconds)
        contestants: dict[str, Contestant] = {
            f"evact {each}": partial(time_update, network.model, video, each, setting.threads)
            for each in (precision, "int8")
        }
        ready = torch.randn(1, *window).to(dtype=peers.TORCH_TYPES[precision], memory_format=torch.channels_last_3d)
        peer = timed(peers.compiled(network.module, precision), ready)
        contestants[f"torch.compile {precision}"] = repeated(peer, crops)
        race(f"One update of a stream, {name}", contestants, setting.rounds)
