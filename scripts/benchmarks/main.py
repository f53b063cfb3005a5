"""Runs evact and its peers side by side, and prints each one's time as a multiple of evact's."""

import argparse
import os
import tempfile
from pathlib import Path

import torch
import torchcodec

from inference import benchmark_inference
from loading import benchmark_loading, generate_video
from streaming import benchmark_streaming


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, help="videos to load, besides generated ones")
    parser.add_argument("--only", choices=["inference", "streaming", "loading"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for inference and streaming")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print(f"PyTorch {torch.__version__}, torchcodec {torchcodec.__version__}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.only in (None, "inference"):
            benchmark_inference(folder, options.threads, options.rounds)
        if options.only in (None, "streaming"):
            benchmark_streaming(folder, options.threads, options.rounds)
        if options.only not in (None, "loading"):
            return
        if options.videos:
            benchmark_loading(f"{len(options.videos)} given videos", options.videos, folder, options.rounds)
        for height, codec in [(240, "mpeg4"), (720, "libx264"), (1080, "libx264")]:
            video = generate_video(folder / f"{height}p.mp4", f"{height * 16 // 9 // 2 * 2}x{height}", 6, codec)
            videos = [video] * (10 if height == 240 else 2)
            benchmark_loading(f"generated {height}p, {codec}", videos, folder, options.rounds)


if __name__ == "__main__":
    main()
