"""The salience explorer in Chromium: from a click on a slider to the redrawn onsets of a 10 s clip."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import find_set, print_table
from support.browser import STOPWATCH, served, tab

import sedlab
from sedlab.datasets import Part

CLICKS = 20
# The stopwatch watches elements, and onsets are drawn on a canvas: an element stands in for them.
WATCH_ONSETS = """() => {
    const [element, onsets] = [new Option(), Bokeh.documents[0].get_model_by_name("derivative marks")]
    onsets.properties.data.change.connect(() => element.append(""))
    watch(element)
}"""


def few(part: Part) -> Part:
    return part.only(recording.name for recording in part.recordings[:30])


def main() -> None:
    """The detector has the default size, but hardly any training: that does not change the drawing."""
    data = sedlab.load_dataset(find_set("clips"))
    small = replace(data, train=few(data.train), weak=few(data.weak), unlabelled=Part(), test=Part())
    with tempfile.TemporaryDirectory() as runs:
        brief = {"rbm_frames": 3000, "rbm_epochs": 1, "epochs": 1, "batches": 2}
        sedlab.train(small, out=Path(runs, "run"), system="integrated", **brief)
        with served(runs, data.source) as server, tab() as page:
            page.add_init_script(STOPWATCH)
            page.goto(f"{server.url}/salience")
            page.get_by_text("Constants of the strongest class").wait_for()
            page.wait_for_timeout(3000)
            page.evaluate(WATCH_ONSETS)
            slider = page.locator(".smoothing .noUi-base")
            for click in range(CLICKS):
                slider.click(position={"x": (60, 180)[click % 2], "y": 2})
                page.wait_for_function(f"taken.length > {click}")
                page.wait_for_timeout(400)
            taken = page.evaluate("taken")
    figures = [f"{value:.0f} ms" for value in np.quantile(taken, [0.5, 0.9])]
    print_table(["Salience explorer", "Median", "90th percentile"], [["Slider to redrawn onsets", *figures]])


if __name__ == "__main__":
    main()
