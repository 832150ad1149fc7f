"""Makes errors.png: the Errors page, for a brief run on the demo."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

import sedlab

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.browser import served, tab

with tempfile.TemporaryDirectory() as scratch:
    sedlab.train("demo", out=Path(scratch, "runs", "demo-jneat-1"), generations=30)
    with served("runs", cwd=scratch) as server, tab({"width": 1440, "height": 980}) as page:
        page.goto(f"{server.url}/errors")
        page.locator("figure").first.click()
        page.mouse.move(0, 0)
        page.wait_for_timeout(5000)
        page.locator("header > span").evaluate("(folder) => folder.remove()")
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
picture.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(
    Path(__file__).with_suffix(".png"), optimize=True
)
