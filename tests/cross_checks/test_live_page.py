import http.client
import http.server
import subprocess
import threading
import urllib.parse
import urllib.request

import pytest
from conftest import NAME
from prometheus_client.parser import text_string_to_metric_families
from streams import H264, is_listening, live, playing, wait_for


@pytest.fixture(scope="module")
def address(run, videos):
    waving = videos / "train" / "wave" / "wave_00.mp4"
    with (
        playing(waving, *H264, "-f", "mpegts", "-", stdout=subprocess.PIPE) as camera,
        live(run, "--source", "-", "--serve", 0, "--threshold", 1, stdin=camera.stdout) as session,
    ):
        session.next_line(label=NAME)
        yield session.address()


def test_it_shows_the_picture_and_events_in_which_a_name_stays_text(browser, address):
    browser.get(address)
    cells = "return [...document.querySelectorAll('#events td')].map(cell => cell.textContent)"
    wait_for(lambda: NAME in browser.execute_script(cells))
    assert browser.execute_script("return document.querySelector('b')") is None
    pictures = set()
    shown = "const image = document.images[0]; return image.naturalWidth == 640 ? image.src : ''"
    wait_for(lambda: pictures.add(browser.execute_script(shown)) or len(pictures) > 3)


def test_another_page_can_neither_read_nor_embed_it(browser, address):
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>")

    attempts = """
        const [address, done] = arguments;
        const image = new Image();
        image.src = address + "picture.jpg";
        Promise.allSettled([fetch(address + "state"), image.decode()]).then(all => done(all.map(one => one.status)));"""
    browser.get(address)
    assert browser.execute_async_script(attempts, address) == ["fulfilled"] * 2
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser.get(f"http://127.0.0.1:{server.server_port}/")
        assert browser.execute_async_script(attempts, address) == ["rejected"] * 2
        server.shutdown()


def test_it_listens_on_one_loopback_address_and_knows_its_own_name(run, story, address):
    port = urllib.parse.urlparse(address).port
    assert not is_listening(port, "127.0.0.2")
    for host, status in (("localhost", 200), (f"[::1]:{port}", 200), (f"other.example:{port}", 403)):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/state", headers={"Host": host})
        assert connection.getresponse().status == status
        connection.close()
    with live(run, "--source", story, "--serve", port) as second:
        assert second.wait() == 1


def test_prometheus_reads_the_metrics(address):
    with urllib.request.urlopen(address + "metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = {sample.name: sample for family in families for sample in family.samples}
    assert samples["evact_label"].labels == {"source": "stdin", "label": NAME}
    assert samples["evact_signal"].value == 1
    assert 0 < samples["evact_windows_total"].value == samples["evact_latency_seconds_bucket"].value
    assert samples["evact_frames_total"].value > samples["evact_windows_total"].value
