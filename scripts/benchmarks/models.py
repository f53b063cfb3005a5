"""Each network as an evact model, and as a PyTorch module for the peers."""

import json
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import save_file

from backbones import SlowFast, Tpn, Tsm
from i3d import make_i3d
from timing import Setting, run_program
from videos import generate_classes
from vit import WindowEncoder

BACKBONES = {"i3d": (make_i3d, 32), "slowfast": (SlowFast, 32), "tsm": (Tsm, 8), "tpn": (Tpn, 8)}
NETWORKS = [*BACKBONES, "default"]


@dataclass(frozen=True)
class Network:
    name: str
    model: Path
    module: torch.nn.Module
    clip_shape: tuple[int, int, int, int]
    """C,T,H,W"""
    shares_weights: bool


@cache
def make_network(name: str, setting: Setting) -> Network:
    """Time does not depend on the weights, so they are random unless the user has given a model."""
    torch.manual_seed(0)
    plain, model = setting.folder / f"{name}.plain", setting.folder / name
    given = [path for path in setting.models if backbone_of(path) == {"default": "vit"}.get(name, name)]
    if name == "default":
        network = Network(name, model, WindowEncoder(168, 224).eval(), (3, 5, 168, 224), False)
    else:
        make, frames = BACKBONES[name]
        network = Network(name, model, make(101).eval(), (3, frames, 224, 224), not given)
    if given:
        shutil.copy(given[0], model)
        return network
    clips = generate_classes(setting.folder / "classes")
    if name == "default":
        run_program("evact", "train", clips, "--init", "none", "--out", plain)
    else:
        save_file(network.module.state_dict(), setting.folder / "weights")
        options = ["--config", f"dear-{name}", "--threshold", 0.5, "--set", "views.open_set.clips=1"]
        run_program("evact", "import", setting.folder / "weights", *options, "--out", plain)
    run_program("evact", "quantize", plain, clips, "--out", model)
    return network


def describe(model: Path) -> dict:
    return json.loads(run_program("evact", "probe", model, "--json"))


def backbone_of(model: Path) -> str:
    return describe(model)["config"]["network"]["backbone"]
