import csv
import json
import re

import pytest
from conftest import NAME, evact
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys


@pytest.fixture(scope="module")
def results(videos, run):
    folder = videos / "results"
    evact("eval", run, "--known", videos / "test.csv", "--unknown", videos / "unseen", "--out", folder)
    return folder


@pytest.fixture
def page(browser, results):
    browser.get((results / "report.html").as_uri())
    return browser


def shown(page):
    return [page.find_element(By.ID, name).text for name in ("at-accepted", "at-rejected")]


def expected(metrics):
    return [f"{100 * metrics[name]:.1f}%" for name in ("known_accepted", "unknown_rejected")]


def test_it_needs_no_other_file(page, results):
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', (results / "report.html").read_text())
    widths = page.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert widths
    assert all(widths)
    assert len(page.find_elements(By.CSS_SELECTOR, ".charts svg")) == 5


def test_a_class_name_stays_text(page):
    assert NAME in [cell.text for cell in page.find_elements(By.CSS_SELECTOR, "#per-class td:first-child")]
    labels = [text.get_attribute("textContent") for text in page.find_elements(By.CSS_SELECTOR, ".matrix text")]
    assert labels.count(NAME) == 2
    assert "=1+1" not in [bold.text for bold in page.find_elements(By.TAG_NAME, "b")]


def test_the_slider_gives_what_score_gives_for_that_threshold(page, results):
    stored = expected(json.loads((results / "metrics.json").read_text()))
    assert shown(page) == stored
    slider = page.find_element(By.ID, "slider")
    slider.send_keys(Keys.HOME, *[Keys.RIGHT] * 20)
    with open(results / "scores.csv") as file:
        values = {float(row["uncertainty"]) for row in csv.DictReader(file) if "known" in row["split"]}
    threshold = sorted({0, *values, json.loads((results / "metrics.json").read_text())["threshold"]})[20]
    other = json.loads(evact("score", results / "scores.csv", "--threshold", threshold, "--json"))
    assert shown(page) == expected(other) != stored
    page.find_element(By.ID, "reset").click()
    assert shown(page) == stored
