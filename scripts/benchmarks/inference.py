"""Clips that are ready in memory, through each network, against PyTorch, OpenVINO and ONNX Runtime."""

import json
import statistics
from functools import partial

import numpy as np
import torch

import peers
from models import Network, make_network
from timing import Contestant, Setting, milliseconds, race, run_program

CLIPS_IN_A_ROUND = 5


def check_agreement(name: str, logits: torch.Tensor, expected: torch.Tensor) -> None:
    """Against slips in the set-up. Random weights say nothing of int8, so it is not held to this."""
    error = float((logits.float() - expected).abs().max() / expected.abs().max())
    if "int8" not in name and not error < (1e-3 if "fp32" in name else 0.1):
        raise SystemExit(f"{name}: its output differs from PyTorch's by {error:.2g} of the largest")


def timed(run: peers.Runner, clips: torch.Tensor) -> Contestant:
    for _ in range(2):
        run(clips)
    repeats = max(1, CLIPS_IN_A_ROUND // len(clips))
    return lambda: statistics.median(milliseconds(partial(run, clips)) for _ in range(repeats))


def race_network(network: Network, batch: int, setting: Setting) -> None:
    shape = (batch, *network.clip_shape)
    clips = torch.randn(shape)
    np.save(setting.folder / "clips.npy", clips.numpy())
    with torch.no_grad():
        expected = network.module(clips)

    def ours(precision: str) -> float:
        options = [
            "--precision",
            precision,
            "--threads",
            setting.threads,
            "--repeat",
            max(1, CLIPS_IN_A_ROUND // batch),
        ]
        result = json.loads(run_program("evact", "forward", network.model, setting.folder / "clips.npy", *options))
        if network.shares_weights:
            check_agreement(f"evact {precision}", torch.tensor(result["logits"]), expected)
        return float(result["median_ms"])

    contestants: dict[str, Contestant] = {f"evact {each}": partial(ours, each) for each in [*peers.FLOATS, "int8"]}

    def enter(name: str, run: peers.Runner, ready: torch.Tensor) -> None:
        check_agreement(name, run(ready), expected)
        contestants[name] = timed(run, ready)

    onnx = peers.exported(network.module, shape, setting.folder)
    for precision in peers.FLOATS:
        ready = clips.to(dtype=peers.TORCH_TYPES[precision], memory_format=torch.channels_last_3d)
        enter(f"torch.compile {precision}", peers.compiled(network.module, precision), ready)
    for precision in [*peers.FLOATS, "int8"]:
        enter(f"OpenVINO {precision}", peers.in_openvino(onnx, shape, precision, setting.threads), clips)
    if not peers.LIMITED_TO_AVX2:  # it has no such switch
        enter("ONNX Runtime fp32", peers.in_onnx_runtime(onnx, setting.threads), clips)
    race(f"{network.name}, a batch of {batch}", contestants, setting.rounds)


def benchmark_inference(setting: Setting) -> None:
    for name in setting.networks:
        for batch in setting.batches:
            race_network(make_network(name, setting), batch, setting)
            torch.compiler.reset()
