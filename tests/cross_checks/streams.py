"""A running `evact live`, and the servers that it is tried against. All of them listen on loopback."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time

PASSWORD = "s3cr3tWord"


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def playing(video, *output, **options):
    """The ffmpeg program as a camera that shows `video` over and over."""
    command = ["ffmpeg", "-nostdin", "-v", "quiet", "-re", "-stream_loop", -1, "-i", video]
    return running(*command, *output, **options)


H264 = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", 25]


class Live:
    def __init__(self, process):
        self.process, self.lines, self.messages = process, [], []
        self.readers = [
            threading.Thread(target=lambda: self.lines.extend(map(json.loads, process.stdout))),
            threading.Thread(target=lambda: self.messages.extend(process.stderr)),
        ]
        for reader in self.readers:
            reader.start()

    def next_line(self, first=None, **wanted):
        """The first line from now on, or from number `first`, that has these values."""
        first = len(self.lines) if first is None else first
        return wait_for(lambda: next((line for line in self.lines[first:] if wanted.items() <= line.items()), None))

    def next_window(self):
        first = len(self.lines)
        return wait_for(lambda: next((line for line in self.lines[first:] if line["best_guess"]), None))

    def message(self, pattern):
        return wait_for(lambda: re.search(pattern, "".join(self.messages)), 90)

    def address(self):
        return self.message(r"The page is at (\S+)")[1]

    def wait(self):
        status = self.process.wait(10)
        for reader in self.readers:
            reader.join()
        return status

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        assert self.wait() == 0, self.messages


@contextlib.contextmanager
def live(*arguments, stdin=subprocess.DEVNULL, display=""):
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = {**os.environ, "DISPLAY": display, "no_proxy": "127.0.0.1"}
    with running("evact", "live", "--json", *arguments, env=environment, text=True, **pipes) as process:
        session = Live(process)
        try:
            yield session
        finally:
            process.kill()
            session.wait()
            print(*session.messages, sep="")


@contextlib.contextmanager
def rtsp_server(folder):
    """Gives the process, and the URL of a stream that needs a password."""
    port = free_port()
    user = {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
    settings = {
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [user],
        "paths": {"all_others": None},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    with running("mediamtx", folder / "mediamtx.yml", cwd=folder, stdout=subprocess.DEVNULL) as server:
        wait_for(lambda: is_listening(port))
        yield server, f"rtsp://viewer:{PASSWORD}@127.0.0.1:{port}/camera"
