"""One update of a stream in evact against computing the window again under torch.compile."""

import time
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file

from i3d import make_i3d
from inference import compiled_peer, precisions
from loading import generate_video
from timing import Contestant, race, run_program, stream_program
from vit import WindowEncoder


def time_update(model: Path, video: Path, precision: str, threads: int) -> float:
    """From line to line of a timeline, so with decoding and resizing, which the peer is spared."""
    options = ["--timeline", "--threshold", 0.5, "--precision", precision, "--threads", threads]
    times = [time.perf_counter() for _ in stream_program("evact", "predict", model, video, *options)]
    return 1000 * (times[-2] - times[0]) / (len(times) - 2)  # the last window may be a shorter step


def repeated(contestant: Contestant, count: int) -> Contestant:
    return lambda: count * contestant()


def benchmark_streaming(folder: Path, threads: int, rounds: int) -> None:
    torch.set_num_threads(threads)
    # The time does not depend on the weights, so both sides have random ones.
    for pattern in ("testsrc", "testsrc2"):
        generate_video(folder / "classes" / pattern / "0.mp4", "320x240", 4, pattern=pattern)
    run_program("evact", "train", folder / "classes", "--init", "none", "--out", folder / "default")
    i3d = make_i3d(101)
    save_file(i3d.state_dict(), folder / "i3d_weights")
    run_program("evact", "import", folder / "i3d_weights", "--config", "dear-i3d", "--out", folder / "I3D")

    networks = {
        "default": (WindowEncoder(168, 224).eval(), torch.randn(5, 3, 168, 224), 1, 12),
        "I3D": (i3d, torch.randn(1, 3, 32, 256, 256), 3, 5),
    }
    for name, (network, window, crops, seconds) in networks.items():
        video = generate_video(folder / f"{name}.mp4", "320x240", seconds)
        for precision, variants in precisions().items():
            peers = {
                peer: repeated(compiled_peer(network, window, *variant), crops) for peer, variant in variants.items()
            }
            ours = partial(time_update, folder / name, video, precision, threads)
            race(f"One update of a stream, {name}, {precision}, {threads} threads", ours, peers, rounds)
