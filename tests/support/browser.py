"""Chromium, kept to loopback, and the steps that a user takes in the Prefect UI."""

import shutil
from contextlib import contextmanager
from io import BytesIO
from operator import attrgetter

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from served import unless_busy

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE = 180_000  # milliseconds


@contextmanager
def chromium(**options):
    """A page."""
    program = shutil.which("chromium")
    assert program, "This needs chromium on PATH, such as Debian's package of that name."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        context = browser.new_context(**options)
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


def painted(page, url):
    """Go there, and wait for what is drawn once its size is known."""
    page.goto(url)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))")


def save_picture(page, path, colours=128):
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(colours, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def fill_nightly_form(page, prefect, source, store, topics):
    page.goto(f"{prefect.url}/deployments")
    page.get_by_role("link", name="nightly").click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Custom run").click()
    form = page.get_by_role("tabpanel", name="Form")
    form.get_by_role("button", name="Add item").click()
    form.get_by_role("textbox").first.fill(str(source))
    form.get_by_label("Store", exact=True).fill(str(store))
    form.get_by_role("tab", name="Number").click()
    form.get_by_role("tabpanel", name="Number").get_by_role("spinbutton").fill(str(topics))


def run_form(page, prefect):
    """Submit the form, and open the run's page once it has ended."""

    def submit():
        with page.expect_response("**/create_flow_run") as answer:
            page.get_by_role("button", name="Submit").click()
        return answer.value

    answer = unless_busy(submit, attrgetter("status"))
    assert answer.ok, answer.text()
    run_id = answer.json()["id"]
    page.goto("about:blank")  # without a GPU, the page's live graph would take the processor from the run
    outcome = prefect.outcome(run_id)
    assert outcome[0] == "Completed", outcome
    page.goto(f"{prefect.url}/runs/flow-run/{run_id}")
    expect(page.get_by_text("Completed", exact=True).first).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()


def open_summary(page):
    page.get_by_role("heading", name="sentopic-summary").click()
    summary = page.get_by_test_id("markdown-display")
    expect(summary.get_by_role("table")).to_be_visible()
    return summary
