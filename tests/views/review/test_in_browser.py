"""The review pages in Chromium, from an error to a new run."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from support.browser import expect_sound, served
from support.planted import BOLD, COMMENT, FORMULA

import sedlab

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def server(tmp_path_factory, trained, planted):
    folder = shutil.copytree(trained, tmp_path_factory.mktemp("served") / "runs")
    with served(folder, planted) as server:
        server.folder = folder
        yield server


def test_a_number_leads_to_its_events_and_keys_to_the_next(server, page):
    page.goto(f"{server.url}/errors?run=long")
    page.locator(".matrix tr").last.get_by_text("1").click()
    expect(page.locator("figure.chosen")).to_contain_text(f"false alarm▶{BOLD}")
    expect_sound(page)
    page.get_by_text("All", exact=True).click()
    expect(page.locator("figure")).to_have_count(3)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("figure.chosen")).to_contain_text(f"miss▶{FORMULA}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert "<audio" in download.value.path().read_text()


def test_a_slider_changes_the_scores_and_the_detector_is_saved(server, page):
    page.goto(f"{server.url}/tuning?run=long")
    page.get_by_role("cell", name=BOLD).click()
    expect(page.get_by_text(f"Decoding of {BOLD}")).to_be_visible()
    page.get_by_role("slider").first.press("End")
    expect(page.get_by_text("no longer test scores")).to_be_visible()
    expect(page.locator("tr.chosen")).to_contain_text("1.00")
    page.get_by_role("button", name="Save as a detector").click()
    expect(page.get_by_text("sedlab detect")).to_be_visible()
    assert sedlab.load_detector(server.folder / "detectors/long-tuned-1.sedlab").decodings[0].threshold == 1


def test_labels_are_corrected_trained_on_and_compared(server, page):
    page.goto(f"{server.url}/corrections?run=long")
    page.get_by_role("button", name="Test part").click()
    page.locator("figure", has_text=f"{COMMENT} → {FORMULA}").click()
    expect(page.get_by_text("Accept takes the detector's class")).to_be_visible()
    page.keyboard.press("a")
    expect(page.get_by_role("cell", name=f"now {FORMULA}")).to_be_visible()
    page.locator("figure", has_text="miss").click()
    expect(page.get_by_text("Accept keeps the label")).to_be_visible()
    page.get_by_label("Class").press_sequentially("ru")  # in a field, these keys decide nothing
    typed = page.get_by_label("Class").input_value()
    page.get_by_role("button", name="Relabel").click()
    expect(page.get_by_role("cell", name=f"now {typed}")).to_be_visible()
    expect(page.get_by_text("Decision (2)")).to_be_visible()
    page.get_by_role("button", name="Train again").click()
    expect(page.get_by_text(re.compile("single-layer on .*, corrected"))).to_be_visible()
    expect(page).to_have_url(re.compile("corrected"))

    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text(re.compile("B: .*corrected")).first).to_be_visible()
    expect(page.get_by_text("not like for like")).to_be_visible()


def test_the_data_page_is_an_app_of_its_own(tmp_path, planted, page):
    with served(tmp_path, planted, app="data_inspector.py") as server:
        page.goto(f"{server.url}/data_inspector")
        page.get_by_role("cell", name=BOLD).click()
        expect_sound(page)
