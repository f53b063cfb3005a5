"""A script that labels videos, as a Python user would write it. It imports only what its engine needs.

Usage: predict.py torch|openvino default|i3d WEIGHTS VIDEO...
"""

import math
import sys
from collections.abc import Callable

import decord
import numpy as np

MEAN = np.array([123.675, 116.28, 103.53], np.float32)
DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)


def normalised(frames: np.ndarray) -> np.ndarray:
    """T,H,W,C bytes as 1,C,T,H,W floats."""
    clip = frames.transpose(3, 0, 1, 2).astype(np.float32, order="C")
    clip -= MEAN[:, None, None, None]
    clip *= 1 / DEVIATION[:, None, None, None]
    return clip[None]


def load_views(network: str, video: str) -> list[np.ndarray]:
    """The open-set views of evact's config, for footage of 4:3."""
    if network == "i3d":
        reader = decord.VideoReader(video, width=341, height=256, num_threads=1)
        start = max(0, len(reader) - 63) // 2
        frames = reader.get_batch([(start + 2 * step) % len(reader) for step in range(32)]).asnumpy()
        return [normalised(frames[:, :, left : left + 256]) for left in (0, 42, 84)]
    reader = decord.VideoReader(video, width=224, height=168, num_threads=1)
    spacing = reader.get_avg_fps() / 5
    samples = max(1, round(len(reader) / spacing))
    count = min(4, math.ceil(samples / 5))
    starts = [max(0, min(int((i + 0.5) * samples / count - 2), samples - 5)) for i in range(count)]
    numbers = [min(int((start + step) * spacing), len(reader) - 1) for start in starts for step in range(5)]
    return [normalised(clip) for clip in np.split(reader.get_batch(numbers).asnumpy(), count)]


def in_torch(weights: str) -> Callable[[np.ndarray], np.ndarray]:
    import torch

    module = torch.load(weights, weights_only=False, mmap=True)
    dtype = next(module.parameters()).dtype
    torch.set_grad_enabled(False)
    return lambda clip: module(torch.from_numpy(clip).to(dtype, memory_format=torch.channels_last_3d)).float().numpy()


def in_openvino(weights: str) -> Callable[[np.ndarray], np.ndarray]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    model = openvino.compile_model(weights, "CPU", {"CACHE_DIR": weights + ".cache"})
    return lambda clip: model(clip, share_inputs=True)[0]


if __name__ == "__main__":
    engine, network, weights, *videos = sys.argv[1:]
    run = (in_torch if engine == "torch" else in_openvino)(weights)
    for video in videos:
        print(video, np.mean([run(view) for view in load_views(network, video)], 0).argmax())
