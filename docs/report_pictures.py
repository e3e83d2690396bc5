"""Takes the pictures of the report: python docs/report_pictures.py demo/report.html 'WORDS OF A HEADLINE'

The committed ones show 'Product aims to boost meat production', in the fonts Inter and Charis SIL.
"""

import sys
from pathlib import Path

DOCS = Path(__file__).parent
sys.path.append(str(DOCS.parent / "tests/support"))

from browser import chromium, painted, save_picture  # noqa: E402

report, headline = Path(sys.argv[1]).resolve().as_uri(), sys.argv[2]
with chromium(viewport={"width": 1200, "height": 728}, device_scale_factor=1.5) as page:
    for name, view in {"report-overview": "overview", "report-themes": "themes"}.items():
        painted(page, f"{report}#{view}")
        save_picture(page, DOCS / "pictures" / f"{name}.png", colours=256)
    painted(page, f"{report}#articles")
    page.get_by_role("searchbox").fill(headline)
    page.locator(".shelf li a", has_text=headline).first.click()
    page.get_by_role("searchbox").fill("")
    page.locator("article h1").click()
    save_picture(page, DOCS / "pictures/report.png", colours=256)
