import csv
import functools
import http.server
import signal
import subprocess
import threading
import time
import urllib.error
import urllib.request

import av
import pytest
from conftest import evact, json_lines
from streams import H264, PASSWORD, free_port, live, playing, rtsp_server, wait_for

ONE_THREAD = ["--threads", 1]  # for the same order of sums


def get(url):
    try:
        with urllib.request.urlopen(url) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def publishing(video, url, *filters):
    return playing(video, *filters, *H264, "-f", "rtsp", "-rtsp_transport", "tcp", url)


def test_an_rtsp_camera_may_be_absent_close_change_and_freeze(run, jumping, tmp_path):
    events = tmp_path / "events.csv"
    with (
        rtsp_server(tmp_path) as (server, url),
        live(run, "--source", url, "--events", events, "--serve", 0, "--record", tmp_path / "r.mkv") as session,
    ):
        wait_for(lambda: session.lines)
        assert session.lines[0]["status"] == "no signal"
        with publishing(jumping, url):
            session.next_window()
            assert get(session.address() + "health")[0] == 200
            before_closing = len(session.lines)  # the loss may be reported before the publisher is reaped
        session.next_line(before_closing, status="no signal")
        assert get(session.address() + "health")[0] == 503

        with publishing(jumping, url, "-vf", "pad=192:128:32"):
            session.next_window()
            server.send_signal(signal.SIGSTOP)
            session.next_line(status="no signal")
            server.send_signal(signal.SIGCONT)
            session.next_window()
            pages = [get(session.address() + path)[1] for path in ("", "state", "health", "metrics")]
            session.interrupt()

    with open(events) as file:
        rows = list(csv.DictReader(file))
    gaps = [(float(row["start"]), float(row["end"])) for row in rows if row["status"] == "no signal"]
    assert len(gaps) >= 3
    assert [row["start"] for row in rows[1:]] == [row["end"] for row in rows[:-1]]
    for line in (line for line in session.lines if line["best_guess"]):
        assert all(line["start"] >= end or line["end"] <= start + 0.21 for start, end in gaps), line
    assert PASSWORD not in str([session.lines, session.messages, pages, rows])
    assert PASSWORD.encode() not in (tmp_path / "r.mkv").read_bytes()


def test_a_wrong_password_is_an_error_at_once(run, tmp_path):
    with rtsp_server(tmp_path) as (_, url), live(run, "--source", url.replace(PASSWORD, "wr0ng")) as session:
        session.message("access is denied")
        assert session.wait() == 1
    assert "wr0ng" not in str(session.messages)


def test_motion_jpeg_over_http_is_timed_by_its_arrival(run, jumping):
    url = f"http://127.0.0.1:{free_port()}/video"
    with playing(jumping, "-r", 10, "-f", "mpjpeg", "-listen", 1, url), live(run, "--source", url) as session:
        first = session.next_window()
        started = time.monotonic()
        wait_for(lambda: session.lines[-1]["end"] > first["end"] + 3)
        # At the 25 fps that FFmpeg assumes, it would take 7.5 s.
        assert session.lines[-1]["end"] - first["end"] == pytest.approx(time.monotonic() - started, rel=0.4)


def test_a_frame_a_second_is_still_a_signal(run, story):
    url = f"http://127.0.0.1:{free_port()}/video"
    with playing(story, "-r", 0.8, "-f", "mpjpeg", "-listen", 1, url), live(run, "--source", url) as session:
        session.next_window()
        first = len(session.lines)
        wait_for(lambda: len(session.lines) > first + 15)
        assert all(line["best_guess"] for line in session.lines[first:])


def test_a_recording_on_a_web_server_plays_once_and_its_playlist_opens_no_file(run, jumping, tmp_path):
    subprocess.run(["ffmpeg", "-v", "error", "-i", jumping, "-c", "copy", "-movflags", "faststart", tmp_path / "v.mp4"])
    subprocess.run(["ffmpeg", "-v", "error", "-i", jumping, "-c", "copy", tmp_path / "v.ts"])
    for name, segment in (("good", "v.ts"), ("local", f"file://{tmp_path}/v.ts")):
        (tmp_path / f"{name}.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{segment}\n#EXT-X-ENDLIST\n"
        )
    expected = [
        line["uncertainty"] for line in json_lines(evact("predict", run, jumping, "--timeline", "--json", *ONE_THREAD))
    ]
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        for name in ("v.mp4", "v.ts", "good.m3u8"):
            with live(run, "--source", address + name, *ONE_THREAD) as session:
                assert session.wait() == 0
            assert [line["uncertainty"] for line in session.lines] == expected
        with live(run, "--source", address + "local.m3u8") as session:
            session.message("no signal")
        assert not any(line["best_guess"] for line in session.lines)
        server.shutdown()


def test_a_pipe_that_stalls_has_no_signal_and_can_be_interrupted(run, jumping, tmp_path):
    with (
        playing(jumping, *H264, "-f", "mpegts", "-", stdout=subprocess.PIPE) as camera,
        live(run, "--source", "-", "--events", tmp_path / "e.jsonl", stdin=camera.stdout) as session,
    ):
        for _ in range(2):
            camera.send_signal(signal.SIGCONT)
            session.next_window()
            camera.send_signal(signal.SIGSTOP)
            session.next_line(status="no signal")
        session.interrupt()
    events = json_lines((tmp_path / "e.jsonl").read_text())
    gaps = [event["end"] - event["start"] for event in events if event["status"] == "no signal"]
    assert len(gaps) == 2
    assert min(gaps) > 1.5


def test_after_falling_behind_it_drops_frames_and_is_back_in_the_present(run, jumping):
    with (
        playing(jumping, *H264, "-f", "mpegts", "-", stdout=subprocess.PIPE) as camera,
        live(run, "--source", "-", "--timeout", 60, stdin=camera.stdout) as session,
    ):
        before = session.next_window()
        started = time.monotonic()
        session.process.send_signal(signal.SIGSTOP)
        time.sleep(3)
        session.process.send_signal(signal.SIGCONT)
        wait_for(lambda: session.lines[-1]["end"] - before["end"] > time.monotonic() - started - 0.5)


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_the_recording_and_the_events_outlive_a_kill(run, story, tmp_path, ending):
    record, events = tmp_path / f"r.{ending}", tmp_path / "e.jsonl"
    with live(run, "--source", story, "--record", record, "--events", events) as session:
        session.message("no display")
        wait_for(lambda: events.exists() and events.read_text())
        session.process.kill()
    with av.open(record) as video:
        times = [frame.time for frame in video.decode(video=0)]
    assert times[-1] > session.lines[-1]["end"] - 2
    assert json_lines(events.read_text())[0]["start"] == 0
