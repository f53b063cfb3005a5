"""From a file name to one normalised clip, against torchcodec with torchvision and against decord, on one thread.

The clip is I3D's: 32 frames 2 apart from the middle, short side 256, the centre 224 pixels, as float32.
"""

import itertools
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import decord
import numpy as np
import torch
from torchcodec import transforms
from torchcodec.decoders import VideoDecoder
from torchvision.transforms.v2 import functional

from timing import Setting, milliseconds, race, run_program
from videos import generate_video

MEAN = [123.675, 116.28, 103.53]
DEVIATION = [58.395, 57.12, 57.375]

Seeking = Literal["exact", "approximate"]


def clip_numbers(count: int) -> list[int]:
    start = max(0, count - 63) // 2
    return [(start + 2 * step) % count for step in range(32)]


def clip_frames(decoder: VideoDecoder) -> torch.Tensor:
    return decoder.get_frames_at(clip_numbers(len(decoder))).data


def resized_by_torchvision(video: Path, seeking: Seeking) -> torch.Tensor:
    frames = clip_frames(VideoDecoder(video, seek_mode=seeking))
    frames = functional.resize(frames, [256], antialias=False)
    top, left = ((side - 224) // 2 for side in frames.shape[-2:])
    return functional.crop(frames, top, left, 224, 224)


def resized_by_decoder(video: Path, seeking: Seeking, size: tuple[int, int]) -> torch.Tensor:
    steps = [transforms.Resize(size), transforms.CenterCrop((224, 224))]
    return clip_frames(VideoDecoder(video, seek_mode=seeking, transforms=steps))


def normalised(frames: torch.Tensor, planar: bool) -> torch.Tensor:
    """Frames arrive channels-last. Making them planar first costs a copy, and lets the arithmetic vectorise."""
    frames = frames.contiguous() if planar else frames
    return functional.normalize(frames.float(), MEAN, DEVIATION, inplace=True)


def resized_by_decord(video: Path, size: tuple[int, int]) -> torch.Tensor:
    reader = decord.VideoReader(str(video), height=size[0], width=size[1], num_threads=1)
    frames = torch.from_numpy(reader.get_batch(clip_numbers(len(reader))).asnumpy())
    return functional.center_crop(frames.permute(0, 3, 1, 2), [224, 224])


def race_loading(title: str, videos: list[Path], folder: Path, rounds: int) -> None:
    torch.set_num_threads(1)
    sizes = {}
    for video in videos:
        height, width = VideoDecoder(video)[0].shape[-2:]
        sizes[video] = (256 * height // min(height, width), 256 * width // min(height, width))

    def ours() -> float:
        return statistics.mean(map(float, run_program("evact-load-benchmark", folder / "first.npy", *videos).split()))

    def peer(decode: Callable[[Path], torch.Tensor], planar: bool) -> float:
        return milliseconds(lambda: [normalised(decode(video), planar).shape for video in videos]) / len(videos)

    def in_decoder(video: Path, seeking: Seeking) -> torch.Tensor:
        return resized_by_decoder(video, seeking, sizes[video])

    ours()
    expected = normalised(resized_by_torchvision(videos[0], "exact"), planar=True).permute(0, 2, 3, 1)
    error = float((torch.from_numpy(np.load(folder / "first.npy"))[0] - expected).abs().mean())
    if not error < 0.06:  # about three levels: torchcodec converts colour less accurately
        raise SystemExit(f"{videos[0]}: evact's clip differs from torchvision's by {error:.2g} on average")

    resizers = {"torchvision": resized_by_torchvision, "decoder": in_decoder}
    peers: dict[str, Callable[[], float]] = {"evact": ours}
    for resizer, seeking, planar in itertools.product(resizers, ("exact", "approximate"), (True, False)):
        name = f"torchcodec, {seeking}, {resizer} resizes{', planar' if planar else ''}"
        peers[name] = partial(peer, partial(resizers[resizer], seeking=seeking), planar)
    peers["decord"] = partial(peer, lambda video: resized_by_decord(video, sizes[video]), True)
    race(f"Loading a clip: {title}", peers, rounds)


def benchmark_loading(setting: Setting) -> None:
    if setting.videos:
        race_loading(f"{len(setting.videos)} given videos", list(setting.videos), setting.folder, setting.rounds)
    for height, codec in [(240, "mpeg4"), (720, "libx264"), (1080, "libx264")]:
        video = generate_video(setting.folder / f"{height}p.mp4", f"{height * 16 // 9 // 2 * 2}x{height}", 6, codec)
        race_loading(
            f"generated {height}p, {codec}", [video] * (10 if height == 240 else 1), setting.folder, setting.rounds
        )
