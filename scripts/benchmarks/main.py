"""Runs evact and its peers side by side, and prints each one's time as a multiple of evact's."""

import argparse
import os
import tempfile
from pathlib import Path

import torch
import torchcodec

from inference import benchmark_inference
from loading import benchmark_loading, generate_video


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, help="videos to load, besides generated ones")
    parser.add_argument("--only", choices=["inference", "loading"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for inference")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print(f"PyTorch {torch.__version__}, torchcodec {torchcodec.__version__}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.only != "loading":
            benchmark_inference(folder, options.threads, options.rounds)
        if options.only == "inference":
            return
        if options.videos:
            benchmark_loading(f"{len(options.videos)} given videos", options.videos, folder, options.rounds)
        for height, codec in [(240, "mpeg4"), (720, "libx264"), (1080, "libx264")]:
            videos = [generate_video(folder, height, codec)] * (10 if height == 240 else 2)
            benchmark_loading(f"generated {height}p, {codec}", videos, folder, options.rounds)


if __name__ == "__main__":
    main()
