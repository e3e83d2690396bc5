"""Takes the pictures of docs/prefect.md: python docs/screenshots.py DATA FOLDER

DATA holds the benchmarks' corpora. FOLDER is made, shown in the pictures, and removed.
"""

import json
import shutil
import sys
from pathlib import Path

DOCS = Path(__file__).parent
sys.path += [str(DOCS.parent / "tests/support"), str(DOCS.parent / "benchmarks")]

from browser import chromium, fill_nightly_form, open_summary, run_form, save_picture  # noqa: E402
from corpora import read_corpus  # noqa: E402
from served import serving  # noqa: E402


def save(page, name, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.get_by_role("navigation", name="breadcrumb").first.scroll_into_view_if_needed()
    page.wait_for_timeout(5000)  # the graph's animation signals no end
    save_picture(page, DOCS / "pictures" / f"{name}.png")


data, folder = (Path(argument).resolve() for argument in sys.argv[1:])
folder.mkdir()
try:
    source = folder / "incoming"
    source.mkdir()
    (source / "bbc.jsonl").write_text("".join(json.dumps(one) + "\n" for one in read_corpus(data, "bbc")[::7]))
    with serving(folder) as served, chromium() as page:
        fill_nightly_form(page, served.prefect, source, folder / "topics", topics=5)
        save(page, "prefect-form", 1100, 900)
        run_form(page, served.prefect)
        save(page, "prefect-run", 1100, 830)
        open_summary(page)
        save(page, "prefect-summary", 1400, 960)
finally:
    shutil.rmtree(folder)
