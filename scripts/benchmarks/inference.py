"""One I3D clip on the engine against torch.compile, with the same weights and input."""

import copy
import json
import statistics
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from i3d import make_i3d
from timing import Contestant, milliseconds, race, run_program

REPEATS = 15


def check_agreement(logits: torch.Tensor, expected: torch.Tensor, precision: str) -> None:
    error = float((logits.float() - expected).abs().max() / expected.abs().max())
    if not error < (1e-4 if precision == "fp32" else 0.05):
        raise SystemExit(f"the {precision} logits differ from PyTorch's by {error:.2g} of the largest")


def compiled_peer(model: torch.nn.Module, clip: torch.Tensor, dtype: torch.dtype, autocast: bool) -> Contestant:
    layout = torch.channels_last_3d if clip.dim() == 5 else torch.channels_last
    model = copy.deepcopy(model).to(dtype=dtype, memory_format=layout)
    clip = clip.to(dtype=dtype, memory_format=layout)
    compiled = torch.compile(model, dynamic=False)

    def forward() -> torch.Tensor:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=autocast):
            return compiled(clip)

    for _ in range(3):
        forward()
    return lambda: statistics.median(milliseconds(forward) for _ in range(REPEATS))


def precisions() -> dict[str, dict[str, tuple[torch.dtype, bool]]]:
    """For each precision that this CPU has, the peer's ways to run in it."""
    settings = {"fp32": {"torch.compile": (torch.float32, False)}}
    if "avx512_bf16" in Path("/proc/cpuinfo").read_text():
        settings["bf16"] = {
            "torch.compile, autocast": (torch.float32, True),
            "torch.compile, bf16 weights and input": (torch.bfloat16, False),
        }
    return settings


def benchmark_inference(folder: Path, threads: int, rounds: int) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    model = make_i3d(101)
    clip = torch.randn(1, 3, 32, 224, 224)
    save_file(model.state_dict(), folder / "weights")
    np.save(folder / "clip.npy", clip.numpy())
    run_program("evact", "import", folder / "weights", "--config", "dear-i3d", "--out", folder / "model")
    with torch.no_grad():
        expected = model(clip)

    def ours(precision: str) -> float:
        options = ["--precision", precision, "--threads", threads, "--repeat", REPEATS, "--json"]
        result = json.loads(run_program("evact", "forward", folder / "model", folder / "clip.npy", *options))
        check_agreement(torch.tensor(result["logits"]), expected, precision)
        return float(result["median_ms"])

    for precision, variants in precisions().items():
        peers = {name: compiled_peer(model, clip, *variant) for name, variant in variants.items()}
        race(f"One I3D clip, {precision}, {threads} threads", partial(ours, precision), peers, rounds)
