"""Labels videos with the default model's ONNX file, using nothing but that file.

usage: python run_onnx.py MODEL.onnx VIDEO...
"""

import json
import math
import sys
from typing import Any

import av
import cv2
import numpy as np
import onnxruntime

# The usual, fast conversion to RGB is a level too dark.
ACCURATE = 0x2 | 0x40000 | 0x2000  # SWS_BILINEAR, SWS_ACCURATE_RND, SWS_FULL_CHR_H_INT


def read_frames(path: str, settings: dict[str, Any]) -> list[np.ndarray]:
    """The frames that are on show every 1 / frame_rate seconds, at the size that the network wants."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        rate = float(stream.guessed_rate)
        frames = list(container.decode(stream))
    stretch = math.sqrt(frames[0].width * pixel_aspect / frames[0].height)
    side, multiple = settings["views"]["size"], settings["side_multiple"]
    size = [max(1, round(length / multiple)) * multiple for length in (side * stretch, side / stretch)]
    shrinks = size[0] <= frames[0].width and size[1] <= frames[0].height

    pictures = []
    for number in range(max(2, math.floor(len(frames) / rate * settings["frame_rate"] + 0.5))):
        frame = frames[min(len(frames) - 1, int((number / settings["frame_rate"] + 0.01) * rate))]
        rgb = frame.to_ndarray(format="rgb24", interpolation=ACCURATE)
        rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        pictures.append(np.rot90(rgb, round(frame.rotation / 90)))
    return pictures


def make_views(pictures: list[np.ndarray], settings: dict[str, Any]) -> np.ndarray:
    """views, 3, frames, height, width."""
    count = len(pictures)
    length = min(count, settings["clip_length"])
    views = min(settings["views"]["clips"], math.ceil(count / length))
    starts = [int((view + 0.5) * count / views - (length - 1) / 2) for view in range(views)]
    clips = np.array([pictures[start : start + length] for start in np.clip(starts, 0, count - length)])
    return ((clips - settings["mean"]) / settings["deviation"]).transpose(0, 4, 1, 2, 3).astype(np.float32)


def label(session: onnxruntime.InferenceSession, path: str) -> dict[str, Any]:
    metadata = session.get_modelmeta().custom_metadata_map
    classes, settings = json.loads(metadata["classes"]), json.loads(metadata["preprocessing"])
    clips = make_views(read_frames(path, settings), settings)
    decision, best, uncertainty = session.run(["label", "best_guess", "uncertainty"], {"clips": clips})
    name = None if decision < 0 else classes[decision]
    return {"video": path, "label": name, "best_guess": classes[best], "uncertainty": float(uncertainty)}


if __name__ == "__main__":
    model = onnxruntime.InferenceSession(sys.argv[1])
    for video in sys.argv[2:]:
        print(json.dumps(label(model, video)))
