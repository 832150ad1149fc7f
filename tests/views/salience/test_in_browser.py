import pytest
from playwright.sync_api import expect
from support.browser import click_plot, expect_sound, model, served

pytestmark = pytest.mark.browser


def wait_for_onsets(page, count):
    find = "Bokeh.documents[0]?.get_model_by_name('derivative marks')"
    page.wait_for_function(f"window.Bokeh && {find}?.data.x.length === {count}")


def test_a_slider_changes_the_onsets_and_a_click_plays_an_event(page, tmp_path, tiny_data):
    with served(tmp_path, tiny_data, app="salience_explorer.py") as server:
        page.goto(f"{server.url}/salience_explorer")
        wait_for_onsets(page, 3)
        onset = model(page, "derivative marks", "model.data.x[1]")
        click_plot(page, "lanes", onset + 0.5, 0.5)
        expect_sound(page)

        slider = page.locator(".height .noUi-base")
        slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 2})
        wait_for_onsets(page, 0)
        page.get_by_role("button", name="Reset").click()
        wait_for_onsets(page, 3)

        page.locator("input[type=file]").set_input_files(tiny_data / "audio/weak0.wav")
        wait_for_onsets(page, 1)
        expect(page.locator(".clip select")).to_have_value("weak0.wav (uploaded)")
        assert "Traceback" not in server.log()
