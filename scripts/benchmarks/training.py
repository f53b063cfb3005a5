"""One training step of I3D, and the time that it takes to learn a data set, against PyTorch."""

import csv
import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torchcodec.decoders import VideoDecoder
from torchvision.transforms import v2

import peers
from i3d import make_i3d
from loading import normalised
from timing import Contestant, Setting, milliseconds, race, report, run_program

BATCH = 4
STEPS = 2
TARGET = 70
"""Percent of the validation videos."""
PATIENCE = 300
"""Seconds after which the peer is stopped."""

Step = Callable[[torch.Tensor, torch.Tensor], None]


def training_step(
    network: Callable[[torch.Tensor], torch.Tensor], optimiser: torch.optim.Optimizer, clip: float
) -> Step:
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]

    def step(clips: torch.Tensor, labels: torch.Tensor) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=peers.HAS_BF16):
            loss = torch.nn.functional.cross_entropy(network(clips), labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, clip, foreach=True)
        optimiser.step()
        optimiser.zero_grad()

    return step


def benchmark_step(setting: Setting) -> None:
    """Without CED, whose 228 million weights would hide the network behind the optimiser."""
    precision = peers.FLOATS[-1]
    clips = torch.randn(BATCH, 3, 32, 224, 224).contiguous(memory_format=torch.channels_last_3d)
    labels = torch.arange(BATCH)

    def ours() -> float:
        return float(
            run_program("evact-core-benchmark", "train_without_ced", "cpu", precision, BATCH, STEPS).split()[0]
        )

    def peer(step: Step) -> Contestant:
        for _ in range(2):
            step(clips, labels)
        return lambda: sum(milliseconds(partial(step, clips, labels)) for _ in range(STEPS)) / STEPS

    contestants = {"evact": ours}
    for name, prepare in {"PyTorch, eager": lambda module: module, "torch.compile": torch.compile}.items():
        module = peers.channels_last(make_i3d(101).train())
        optimiser = torch.optim.SGD(module.parameters(), 0.001, 0.9, weight_decay=1e-4, nesterov=True, fused=True)
        contestants[name] = peer(training_step(prepare(module), optimiser, 40))
    race(f"A training step of I3D on {BATCH} clips, {precision}", contestants, setting.rounds)


def time_evact(data: Path, run: Path, threads: int) -> float:
    """Whole runs, with the head and the thresholds, each an epoch longer, until one reaches the target."""
    options = ["--config", "quick", "--set", "augment.early_epochs=3", "--threads", threads, "--out", run, "--resume"]
    start = time.perf_counter()
    for epochs in range(1, 11):
        summary = run_program("evact", "train", data, *options, "--epochs", epochs)
        accuracy = float(re.findall(r"Accuracy +([\d.]+)%", summary)[0])
        print(f"evact, {time.perf_counter() - start:.0f} s: {accuracy:.1f}%", flush=True)
        if accuracy >= TARGET:
            return time.perf_counter() - start
    raise SystemExit(f"evact did not reach {TARGET}%")


def starting_network(data: Path, folder: Path, classes: int) -> torch.nn.Module:
    """DEAR's I3D with the weights that quick starts from. A run at rate 0 is a way to have evact inflate them."""
    for label in sorted(data.iterdir())[:2]:
        (folder / "two" / label.name).mkdir(parents=True)
        video = min(label.iterdir())
        (folder / "two" / label.name / video.name).symlink_to(video.resolve())
    keys = ["init.inflation=centre", "optimiser.rate=0", "network.fixed_batch_norm=true", "ced.enabled=false"]
    options = ["--config", "dear-i3d", "--init", "hf:timm/resnet50.a1_in1k", *(f"--set={key}" for key in keys)]
    run_program("evact", "train", folder / "two", *options, "--epochs", 1, "--out", folder / "start")
    weights = load_file(folder / "start" / "model.safetensors")
    module = make_i3d(classes)
    module.load_state_dict({name: value for name, value in weights.items() if "backbone." in name}, strict=False)
    return peers.channels_last(module)


def load_clip(video: str, augment: bool) -> torch.Tensor:
    decoder = VideoDecoder(video, seek_mode="approximate")
    room = max(0, len(decoder) - 64)
    start = random.randint(0, room) if augment else room // 2
    frames = decoder.get_frames_at([(start + 2 * step) % max(1, len(decoder) - 2) for step in range(32)]).data
    crop = v2.Compose([v2.RandomResizedCrop(224, (0.4, 1), antialias=False), v2.RandomHorizontalFlip()])
    centre = v2.Compose([v2.Resize(256, antialias=False), v2.CenterCrop(224)])
    return normalised((crop if augment else centre)(frames), planar=True).transpose(0, 1)


def time_pytorch(data: Path, run: Path, folder: Path) -> float:
    """The standard recipe's network and clips, on evact's split, with quick's optimiser. Compiling is not counted."""
    training, validation = (
        list(csv.DictReader((run / f"{name}_videos.csv").read_text().splitlines()))
        for name in ("training", "validation")
    )
    classes = sorted({row["label"] for row in training})

    def batch_of(rows: list[dict[str, str]], augment: bool) -> tuple[torch.Tensor, torch.Tensor]:
        clips = torch.stack([load_clip(row["video"], augment) for row in rows])
        labels = torch.tensor([classes.index(row["label"]) for row in rows])
        return clips.contiguous(memory_format=torch.channels_last_3d), labels

    module = starting_network(data, folder, len(classes)).train()
    backbone, head = module.children()
    groups = [{"params": backbone.parameters()}, {"params": head.parameters(), "lr": 3e-3}]
    optimiser = torch.optim.AdamW(groups, 3e-4, weight_decay=0.05, fused=True)
    step = training_step(torch.compile(module, dynamic=False), optimiser, 5)
    step(*batch_of(training[:BATCH], True))

    start = time.perf_counter()
    accuracy = 0.0
    while accuracy < TARGET and time.perf_counter() - start < PATIENCE:
        random.shuffle(training)
        rows = [training[first : first + BATCH] for first in range(0, len(training) - BATCH + 1, BATCH)]
        module.train()
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(batch_of, rows[0], True)
            for following in [*rows[1:], None]:
                batch = coming.result()
                coming = pool.submit(batch_of, following, True) if following else coming
                step(*batch)
        module.eval()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=peers.HAS_BF16):
            clips = map(partial(batch_of, augment=False), ([row] for row in validation))
            accuracy = 100 * sum(int(module(clip).argmax() == label) for clip, label in clips) / len(validation)
        print(f"PyTorch, {time.perf_counter() - start:.0f} s: {accuracy:.1f}%", flush=True)
    seconds = time.perf_counter() - start
    if accuracy < TARGET:
        print(f"PyTorch was stopped short of {TARGET}%, so its time is a lower bound")
    return seconds


def benchmark_learning(setting: Setting) -> None:
    if setting.data is None:
        return
    random.seed(0)
    torch.manual_seed(0)
    run = setting.folder / "learning"
    ours = time_evact(setting.data, run, setting.threads)
    seconds = {"evact, quick": ours, "torch.compile, standard clips": time_pytorch(setting.data, run, setting.folder)}
    report(f"Time to {TARGET}% on the validation videos", seconds, "s")
