import csv
import json
import os
import shutil
import subprocess
import sys

import pytest
from selenium import webdriver

NAME = "<b>=1+1</b>"
TINY_VIT = ["network.width=32", "network.layers=2", "network.heads=2", "network.position_grid=5", "init.weights=none"]


def evact(*arguments):
    return subprocess.run(["evact", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def settings(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def join_videos(parts, path):
    inputs = [word for part in parts for word in ("-i", part)]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-filter_complex", f"concat=n={len(parts)}", path], check=True)
    return path


@pytest.fixture(scope="session", autouse=True)
def no_feature_cache():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVACT_FEATURE_CACHE_MB", "0")
        yield


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """The demo's videos, with lists in which waving has a name that is markup and a formula."""
    folder = tmp_path_factory.mktemp("videos")
    subprocess.run(["evact-demo-videos", "demo", folder], check=True)
    for split in ("train", "test"):
        with open(folder / f"{split}.csv", "w") as file:
            rows = [
                (path, path.parent.name.replace("wave", NAME)) for path in sorted(folder.glob(f"{split}/*/*0?.mp4"))
            ]
            csv.writer(file).writerows([("video", "label"), *rows])
    return folder


@pytest.fixture(scope="session")
def run(videos):
    evact("train", videos / "train.csv", "--out", videos / "run", *settings(*TINY_VIT))
    return videos / "run"


@pytest.fixture(scope="session")
def jumping(videos):
    return videos / "train" / "jump" / "jump_00.mp4"


@pytest.fixture(scope="session")
def story(videos, jumping):
    return join_videos([jumping] * 2 + [videos / "train" / "kick" / "kick_00.mp4"] * 6, videos / "story.mp4")


@pytest.fixture(scope="session")
def browser():
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = f"{sys.prefix}/bin/FirefoxApp/firefox"  # bin/firefox only starts it
    environment = {**os.environ, "LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"), env=environment)) as driver:
        yield driver
