"""Generated footage."""

import subprocess
from pathlib import Path


def generate_video(path: Path, size: str, seconds: float, codec: str = "libx264", pattern: str = "testsrc2") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    source = f"{pattern}=s={size}:r=25:d={seconds},format=yuv420p"
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", source, "-c:v", codec, str(path)], check=True)
    return path


def generate_classes(folder: Path) -> Path:
    """The least that a model can be trained on."""
    for pattern in ("testsrc", "testsrc2"):
        generate_video(folder / pattern / "0.mp4", "320x240", 4, pattern=pattern)
    return folder
