"""The peers' ways to run a PyTorch module, each at the best setting that we know."""

import copy
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # without it, they report nothing to Intel

import nncf  # noqa: E402
import onnxruntime  # noqa: E402
import openvino  # noqa: E402

Runner = Callable[[torch.Tensor], torch.Tensor]
Shape = tuple[int, ...]

LIMITED_TO_AVX2 = os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2"
HAS_BF16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text() and not LIMITED_TO_AVX2
FLOATS = ["fp32", "bf16"] if HAS_BF16 else ["fp32"]
TORCH_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


def channels_last(module: torch.nn.Module) -> torch.nn.Module:
    for parameter in module.parameters():
        if parameter.dim() > 3:
            layout = torch.channels_last_3d if parameter.dim() == 5 else torch.channels_last
            parameter.data = parameter.data.contiguous(memory_format=layout)
    return module


def compiled(module: torch.nn.Module, precision: str) -> Runner:
    dtype = TORCH_TYPES[precision]
    network = torch.compile(channels_last(copy.deepcopy(module).to(dtype)), dynamic=False)

    def run(clips: torch.Tensor) -> torch.Tensor:
        with torch.no_grad():
            return network(clips.to(dtype=dtype, memory_format=torch.channels_last_3d))

    return run


@cache
def exported(module: torch.nn.Module, shape: Shape, folder: Path) -> Path:
    path = folder / f"{id(module)}-{'x'.join(map(str, shape))}.onnx"
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, (torch.zeros(shape),), path, dynamo=False)
    return path


@cache
def quantised(onnx: Path, shape: Shape) -> Path:
    """Whether it still agrees with fp32 is not asked of it."""
    nncf.set_log_level(logging.ERROR)
    nncf.disable_logging()
    clips = nncf.Dataset([np.random.default_rng(0).standard_normal(shape, np.float32)])
    model = openvino.convert_model(onnx)
    is_transformer = any(node.get_type_name() == "Softmax" for node in model.get_ops())
    model = nncf.quantize(
        model, clips, subset_size=1, model_type=nncf.ModelType.TRANSFORMER if is_transformer else None
    )
    openvino.save_model(model, onnx.with_suffix(".xml"))
    return onnx.with_suffix(".xml")


def in_openvino(onnx: Path, shape: Shape, precision: str, threads: int, streams: int = 1) -> Runner:
    """With several streams, as many threads may call it."""
    floats = "bf16" if HAS_BF16 and precision != "fp32" else "f32"
    options = {"INFERENCE_PRECISION_HINT": floats, "INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": streams}
    model = openvino.compile_model(quantised(onnx, shape) if precision == "int8" else onnx, "CPU", options)
    request_of = cache(lambda _thread: model.create_infer_request())
    return lambda clips: torch.from_numpy(request_of(threading.get_ident()).infer(clips.numpy(), share_inputs=True)[0])


def in_onnx_runtime(onnx: Path, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx, options)
    name = session.get_inputs()[0].name
    return lambda clips: torch.from_numpy(session.run(None, {name: clips.numpy()})[0])
