"""The notebook in headless Chromium, at the width of a phone.

Set PNP_SCREENSHOTS to a directory to open every lesson and save a screenshot of each.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import skimage.data

from pnp import demos
from pnp.demos.inputs import DemoInputs

pytestmark = pytest.mark.slow
PHONE_WIDTH = 390
BROWSER_LESSONS = sorted(set(demos.LESSON_TITLES) - {"plug"}) if "PNP_SCREENSHOTS" in os.environ else ["dictionaries"]
"""All lessons share one notebook and one layout, and each takes its own server process."""


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("marimo")
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def serve_lesson(working_directory, *arguments):
    """Run `pnp demo` on a free loopback port, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    command = [sys.executable, "-m", "pnp", "demo", *arguments, f"port={address[1]}", "browser=false"]
    server = subprocess.Popen(command, cwd=working_directory, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        for _ in range(1200):
            with socket.socket() as client:
                if server.poll() is not None or client.connect_ex(address) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{address[1]}"
    finally:
        server.kill()
        server.wait()


@contextmanager
def open_lesson_page(browser, working_directory, name, *arguments):
    """Yield the lesson's page. Fail if it throws an exception or requests a non-local URL."""
    with (
        serve_lesson(working_directory, name, *arguments) as url,
        browser.new_page(viewport={"width": PHONE_WIDTH, "height": 844}) as page,
    ):
        errors = []

        def block_request(route):
            errors.append(route.request.url)
            route.abort()

        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.route(lambda request_url: not request_url.startswith(url), block_request)
        page.goto(url)
        page.wait_for_selector("section img")
        yield page
        if screenshot_directory := os.environ.get("PNP_SCREENSHOTS"):
            page.set_viewport_size({"width": PHONE_WIDTH, "height": 5000})
            page.screenshot(path=Path(screenshot_directory) / f"{name}.png")
        assert not errors


@contextmanager
def expect_redraw(page):
    sources = "[...document.querySelectorAll('section img')].map(image => image.src).join()"
    previous_sources = page.evaluate(sources)
    yield
    page.wait_for_function(f"previous => ![previous, ''].includes({sources})", arg=previous_sources)


@pytest.mark.parametrize("name", BROWSER_LESSONS)
def test_lesson_fits_phone_and_responds_offline(browser, tmp_path, name):
    with open_lesson_page(browser, tmp_path, name) as page:
        assert page.locator("section:has(> div > figure)").count() == len(demos.load_lesson(name).sections)
        font_sizes = page.locator("figcaption").evaluate_all(
            "nodes => nodes.map(node => getComputedStyle(node).fontSize)"
        )
        assert min(float(size.removesuffix("px")) for size in font_sizes) >= 14
        for element in [*page.locator("figure").all(), *page.get_by_role("slider").all()]:
            box = element.bounding_box()
            assert 0 <= box["x"] <= PHONE_WIDTH - box["width"]
        with expect_redraw(page):
            page.get_by_role("slider").last.press("ArrowLeft")


def test_user_inputs_and_their_errors_are_displayed(browser, tmp_path, photo, sections, student_plugin):
    np.save(tmp_path / "image.npy", photo)
    (tmp_path / "corrupt.png").write_text("not an image")
    psnr = sections["swap"].compute_output(DemoInputs.from_settings(tmp_path / "image.npy")).values["psnr"]
    with open_lesson_page(browser, tmp_path, "plug", "image=image.npy", "plugins=mine.py") as page:
        assert f"{psnr['measured']:.1f} dB" in page.inner_text("#swap")
        assert "your <b>$mine$" in page.inner_text("#swap")
        with expect_redraw(page):
            page.get_by_role("slider").last.press("ArrowLeft")
        with expect_redraw(page):
            page.get_by_role("combobox").first.select_option("coffee")
        page.locator("input[type=file]").set_input_files(tmp_path / "corrupt.png")
        page.wait_for_selector("p[role=alert]:has-text('corrupt.png cannot be read')")
        with expect_redraw(page):
            page.locator("input[type=file]").set_input_files(Path(skimage.data.__file__).with_name("coins.png"))
        student_plugin.write_text(student_plugin.read_text().replace("(x, width)", "(x, wdith + 0)"))
        page.reload()
        assert page.wait_for_selector("p[role=alert]:has-text('wdith')")
