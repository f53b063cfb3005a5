import json
import os
import re
import shutil
import subprocess
import urllib.request

import pytest
from conftest import TINY_VIT, evact, join_videos, settings
from streams import H264, live, playing, running, wait_for


@pytest.fixture
def display():
    with running("Xvfb", "-displayfd", 1, "-nolisten", "tcp", stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()
        server.wait()


def xdotool(display, *arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, env={**os.environ, "DISPLAY": display}, capture_output=True, text=True).stdout


def test_the_window_takes_keys_and_a_new_class_is_learned_while_it_runs(run, videos, display, tmp_path):
    bowing, clips = videos / "unseen" / "bow" / "bow_00.mp4", tmp_path / "clips"
    teaching = ["--teach", clips, "--class", "お辞儀", "--out", tmp_path / "learned"]
    with (
        playing(bowing, *H264, "-f", "mpegts", "-", stdout=subprocess.PIPE) as camera,
        live(run, "--source", "-", *teaching, stdin=camera.stdout, display=display) as session,
    ):
        wait_for(lambda: session.lines)
        window = wait_for(lambda: xdotool(display, "search", "--onlyvisible", "--name", "^evact$").split())[0]
        xdotool(display, "windowfocus", "--sync", window, "key", "1")
        session.message("Saved .*お辞儀")
        session.message("with 5 classes")
        session.next_line(best_guess="お辞儀")
        xdotool(display, "key", "q")
        assert session.wait() == 0
    assert json.loads(evact("probe", clips, "--json"))["classes"] == {"お辞儀": 1}


def frames_seen(session):
    with urllib.request.urlopen(session.address() + "metrics") as response:
        return int(re.search(r"evact_frames_total{.*} (\d+)", response.read().decode())[1])


def test_a_user_starts_from_nothing_by_typing(videos, tmp_path):
    parts = [videos / "train" / name / f"{name}_00.mp4" for name in ("jump", "squat") for _ in range(5)]
    story = join_videos(parts, tmp_path / "story.mp4")
    os.mkfifo(tmp_path / "camera")
    teaching = ["--teach", tmp_path / "clips", "--out", tmp_path / "run", *settings(*TINY_VIT)]
    with (
        playing(story, *H264, "-y", "-f", "mpegts", tmp_path / "camera"),
        live("--source", tmp_path / "camera", *teaching, "--serve", 0, stdin=subprocess.PIPE) as session,
    ):
        print("jump", file=session.process.stdin, flush=True)
        session.message("Saved .*jump")
        assert not session.lines
        # The countdown and the take have lasted 6.4 s of the 10 that jumping does.
        wait_for(lambda: frames_seen(session) > 9 * 25)
        print("squat", file=session.process.stdin, flush=True)
        session.message("with 2 classes")
        session.next_line(best_guess="jump")
        session.next_line(best_guess="squat")
        session.interrupt()
    assert json.loads(evact("probe", tmp_path / "run", "--json"))["classes"] == ["jump", "squat"]

    shutil.rmtree(tmp_path / "clips" / "squat")  # so that only the stored model can give labels
    with live("--source", story, *teaching, "--resume") as session:
        session.next_line(best_guess="jump")


def test_unknown_episodes_are_saved_as_discover_takes_them(run, videos, tmp_path):
    story = join_videos([videos / "unseen" / "bow" / "bow_00.mp4"] * 5, tmp_path / "story.mp4")
    with live(run, "--source", story, "--save-unknown", tmp_path / "unknown", "--threshold", 0) as session:
        session.message("windows")
        assert session.wait() == 0
    found = json.loads(evact("discover", run, tmp_path / "unknown", "--out", tmp_path / "found", "--json"))
    assert found["accepted"] + len(found["ungrouped"]) + sum(map(len, found["groups"].values())) == 3
