"""Makes monitor.png: the monitor in the middle of an evolution on the demo."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

import sedlab

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.browser import served, tab

GENERATIONS, CLASS = 120, "footsteps"

with tempfile.TemporaryDirectory() as scratch:
    run = sedlab.train("demo", out=Path(scratch, "runs", "demo-jneat-1"), paused=True)
    while len(run.history(track=CLASS)[0]) < GENERATIONS and run.state.live:
        run.step(20)
    with served("runs", cwd=scratch) as server, tab({"width": 1440, "height": 1000}) as page:
        page.goto(server.url)
        page.locator(f"[data-key='class:{CLASS}']").click()
        page.get_by_text(f"Ensemble for {CLASS}").wait_for()
        page.locator("[data-key^='node:0:']").nth(2).click()
        page.mouse.move(0, 0)
        page.wait_for_timeout(5000)
        page.locator("header > span").evaluate("(folder) => folder.remove()")
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    run.stop()
picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=5).save(
    Path(__file__).with_suffix(".png"), optimize=True
)
