"""From files to decisions: the time for many videos, and the time and memory of a process for one."""

import copy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch

import peers
from models import Network, describe, make_network
from predict import load_views
from timing import PROGRAMS, Contestant, Setting, milliseconds, own_environment, race, run_program
from videos import generate_video

VIEW_SHAPES = {"default": (1, 3, 5, 168, 224), "i3d": (1, 3, 32, 256, 256)}


def footage(setting: Setting) -> list[Path]:
    return list(setting.videos) or [generate_video(setting.folder / "short.mp4", "320x240", 4, "mpeg4")] * 20


def views_of(network: Network, video: Path) -> list[torch.Tensor]:
    return [torch.from_numpy(view) for view in load_views(network.name, str(video))]


def with_prefetch(run: peers.Runner, network: Network, videos: list[Path]) -> None:
    with ThreadPoolExecutor(1) as pool:
        for views in pool.map(partial(views_of, network), videos):
            for view in views:
                run(view)


def in_streams(run: peers.Runner, network: Network, videos: list[Path], streams: int) -> None:
    with ThreadPoolExecutor(streams) as pool:
        list(pool.map(lambda video: [run(view).shape for view in views_of(network, video)], videos))


def benchmark_files(setting: Setting) -> None:
    """evact's time is that of its whole process. The peers are loaded, compiled and warm."""
    videos = footage(setting)
    for name, shape in VIEW_SHAPES.items():
        network = make_network(name, setting)
        folder = setting.folder / f"{name}-videos"
        classes = [*describe(network.model)["classes"][:2], "other"]
        for number, video in enumerate(videos):
            place = folder / ("unknown" if number % 3 == 2 else "known") / classes[number % 3]
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(video, place / f"{number}{video.suffix}")
        command: list[object] = ["predict", network.model, folder]
        if name == "i3d":
            sets = ["--known", folder / "known", "--unknown", folder / "unknown", "--threshold", 0.5]
            command = ["eval", network.model, *sets, "--out", setting.folder / "results", "--overwrite"]

        floats = peers.FLOATS[-1]
        work = {
            f"evact {each}": partial(run_program, "evact", *command, "--precision", each, "--threads", setting.threads)
            for each in (floats, "int8")
        }
        contestants: dict[str, Contestant] = {title: partial(milliseconds, each) for title, each in work.items()}
        run = peers.compiled(network.module, floats)
        run(torch.zeros(shape))
        contestants[f"decord, torch.compile {floats}"] = partial(
            milliseconds, partial(with_prefetch, run, network, videos)
        )
        onnx = peers.exported(network.module, shape, setting.folder)
        run = peers.in_openvino(onnx, shape, "int8", setting.threads, streams=setting.threads)
        in_streams(run, network, videos[: setting.threads], setting.threads)
        contestants["decord, OpenVINO int8"] = partial(
            milliseconds, partial(in_streams, run, network, videos, setting.threads)
        )
        race(f"{len(videos)} videos, {name}, through {command[0]}", contestants, setting.rounds)


def measure_process(command: list[object], field: str) -> float:
    """GNU time's `field`. A child of this process would start with its memory counted."""
    timed = ["time", "--format", field, *map(str, command)]
    result = subprocess.run(timed, env=own_environment(), capture_output=True, text=True, check=True)
    return float(result.stderr.split()[-1])


def benchmark_processes(setting: Setting) -> None:
    video = footage(setting)[0]
    script = [sys.executable, Path(__file__).with_name("predict.py")]
    for name, shape in VIEW_SHAPES.items():
        network = make_network(name, setting)
        commands: dict[str, list[object]] = {}
        for precision in [*peers.FLOATS, "int8"]:
            if any(each["precision"] == precision for each in describe(network.model)["thresholds"]):
                commands[f"evact {precision}"] = [
                    PROGRAMS / "evact",
                    "predict",
                    network.model,
                    video,
                    "--precision",
                    precision,
                ]
        for precision in peers.FLOATS:
            path = setting.folder / f"{precision}.pt"
            torch.save(peers.channels_last(copy.deepcopy(network.module).to(peers.TORCH_TYPES[precision])), path)
            commands[f"script, PyTorch {precision}"] = [*script, "torch", name, path, video]
        model = peers.quantised(peers.exported(network.module, shape, setting.folder), shape)
        commands["script, OpenVINO int8"] = [*script, "openvino", name, model, video]

        # This first run also fills OpenVINO's cache of compiled models.
        for command in commands.values():
            measure_process(command, "%M")
        memory = {
            title: partial(lambda each: measure_process(each, "%M") / 1000, command)
            for title, command in commands.items()
        }
        race(f"Peak memory for one video, {name}", dict(memory), 1, "MB")
        if name == "default":
            times = {
                title: partial(lambda each: 1000 * measure_process(each, "%e"), command)
                for title, command in commands.items()
            }
            race("One video from the start of the process, default", dict(times), setting.rounds)
