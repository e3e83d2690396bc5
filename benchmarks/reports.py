"""The report's size, and the seconds to build and to open it: python benchmarks/reports.py [STORE...]

The last row is of a made-up store with 1,000 topics, 30 years of days and 3,000 shards.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from sentopic import report

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))

from browser import chromium, painted
from made_up import huge_store

VIEWS = "overview", "topic?topic=0", "trends", "articles", "map", "themes"


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(store, file, page):
    """The median of three builds, and the longest that any view takes from a blank page."""
    building, opening = median(seconds(lambda: report(store, file)) for _ in range(3)), []
    for view in VIEWS:
        page.goto("about:blank")
        opening.append(seconds(lambda view=view: painted(page, f"{file.as_uri()}#{view}")))
    print(f"| {Path(store).name} | {file.stat().st_size / 1e6:.1f} | {building:.1f} | {max(opening):.1f} |", flush=True)


if __name__ == "__main__":
    print("| Store | MB | Build, s | Open, s |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, chromium() as page:
        for store in [*sys.argv[1:], huge_store(Path(folder, "made-up"))]:
            measure(store, Path(folder, "report.html"), page)
