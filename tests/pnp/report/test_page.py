"""The report, opened from its file in headless Chromium. Set PNP_SCREENSHOTS to a directory to keep screenshots."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from pnp.cli.main import run_command

pytestmark = pytest.mark.slow

MARKUP_NAME = "<img src=x onerror=boom()>.png"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
GET_BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def open_page(browser, path, screenshot_name, **device):
    """Yield the page once its viewers have loaded. Fail if a script throws, or requests anything but a local file."""
    page, errors = browser.new_page(**(device or {"viewport": {"width": 1250, "height": 1900}})), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.route(lambda url: not url.startswith("file:"), lambda route: (errors.append(route.request.url), route.abort()))
    page.goto(path.as_uri())
    page.wait_for_function("!document.querySelector('section:has(.viewer):not([data-case-index])')")
    yield page
    if directory := os.environ.get("PNP_SCREENSHOTS"):
        page.screenshot(path=Path(directory) / f"{screenshot_name}.png", full_page=True)
    page.close()
    assert not errors


@contextmanager
def open_first_setting(browser, directory, screenshot_name, **device):
    """Yield the page and the section of its first setting, which follows the paper table."""
    with open_page(browser, directory / "report.html", screenshot_name, **device) as page:
        yield page, page.locator("section").nth(1)


def read_canvas(page, selector):
    return page.locator(selector).first.evaluate("canvas => canvas.toDataURL()")


def read_slider(section, selector):
    return float(section.locator(selector).input_value())


def read_row_labels(parent):
    return parent.locator("tbody td:first-child").all_inner_texts()


def select_case(page, parent, label, index):
    parent.locator(".case").select_option(label)
    page.wait_for_selector(f"section[data-case-index='{index}']")


def save_png(path, image):
    Image.fromarray((255 * image).astype("uint8")).save(path)


@pytest.fixture(scope="module")
def standalone_report(tmp_path_factory, photo):
    """The path of a report whose run directory has been deleted."""
    root = tmp_path_factory.mktemp("standalone")
    (root / "in").mkdir()
    save_png(root / "in" / MARKUP_NAME, photo)
    save_png(root / "in/b.png", photo.T)
    arguments = [f"data={root / 'in'}", "methods=[l2,cnn,tv]", "figure.formats=[]", f"out={root / 'a'}"]
    assert run_command(["compare", *arguments]) == 0
    shutil.move(root / "a/report.html", root / "report.html")
    shutil.rmtree(root / "a")
    return root / "report.html"


@pytest.fixture(scope="module")
def merged_directory(tmp_path_factory, camera):
    """The report of two runs with different seeds and two settings, on images at a long path."""
    root = tmp_path_factory.mktemp("report")
    (root / "scenes").mkdir()
    for index, name in enumerate("abc"):
        save_png(root / f"scenes/{name}.png", camera[100 + 40 * index :, 190:][:40, :48])
    command = ["compare", f"data={root / 'scenes'}", "task=inpaint", "task.missing=[0.5,0.7]", "figure.formats=[]"]
    command += ["methods=[guess,tv,l2]", "metrics=[psnr,mae]"]
    for seed in "01":
        assert run_command([*command, f"seed={seed}", f"out={root / seed}"]) == 0
    assert run_command(["report", str(root / "0"), str(root / "1"), f"out={root / 'both'}"]) == 0
    return root / "both"


def test_report_is_self_contained_and_escapes_names(browser, standalone_report):
    with open_page(browser, standalone_report, "report") as page:
        assert page.locator(".case option").first.inner_text() == MARKUP_NAME
        assert "methods=[l2,cnn,tv]" in page.inner_text("pre") and page.locator("svg").count() == 2


def test_header_click_sorts_and_reverses(browser, standalone_report):
    with open_page(browser, standalone_report, "sorting") as page:
        for header, expected in (
            ("PSNR", ["cnn", "tv", "l2"]),
            ("PSNR", ["l2", "tv", "cnn"]),
            ("prior + solver", ["cnn", "l2", "tv"]),
        ):
            page.click(f"th:has-text('{header}')")
            assert read_row_labels(page) == expected


def test_controls_redraw_viewer(browser, standalone_report):
    with open_page(browser, standalone_report, "controls") as page:
        for action, redraws_thumbnails in (
            (lambda: page.fill(".divider", "30"), False),
            (lambda: page.select_option(".right", "cnn"), False),
            (lambda: page.fill(".zoom", "1"), True),
            (lambda: select_case(page, page, "b.png", 1), True),
            (lambda: page.check(".errors"), True),
        ):
            split_view, thumbnail = read_canvas(page, ".split-view"), read_canvas(page, "figure canvas")
            action()
            assert read_canvas(page, ".split-view") != split_view
            assert (read_canvas(page, "figure canvas") != thumbnail) == redraws_thumbnails


def test_ranking_has_report(browser, cli, tmp_path, photo):
    save_png("in.png", photo)
    cli("rank", "input=in.png", "task=superres", "methods=[l2,tv]", "out=a")
    with open_page(browser, tmp_path / "a/report.html", "ranking") as page:
        assert page.locator("figure").count() == 2 and "held-out error" in page.inner_text("table")


def test_labels_name_seeds_and_omit_paths(browser, merged_directory):
    with open_first_setting(browser, merged_directory, "merged") as (page, section):
        assert section.locator("h2").inner_text() == "inpaint missing=0.5 on scenes (3 images, 2 seeds)"
        assert str(merged_directory.parent) not in page.title()
        case_labels = section.locator(".case option").all_inner_texts()
        assert case_labels[:3] == ["a.png, seed 0", "a.png, seed 1", "b.png, seed 0"]


def test_best_row_is_highlighted_and_sorts_first(browser, merged_directory):
    means = pd.read_csv(merged_directory / "summary.csv").query("setting == 'missing=0.5'")
    psnr_order = list(means.sort_values("psnr", ascending=False)["method"])
    with open_first_setting(browser, merged_directory, "best") as (_, section):
        cells = section.locator(".best-row td").all_inner_texts()
        assert cells[0] == psnr_order[0] and cells[3] in ("best", "winner")
        for header, expected in (("to best", psnr_order), ("MAE", list(means.sort_values("mae")["method"]))):
            section.locator(f"th:has-text('{header}')").click()
            assert read_row_labels(section) == expected


def test_exports_match_table_files(browser, merged_directory):
    permissions = ["clipboard-read", "clipboard-write"]
    with open_first_setting(browser, merged_directory, "exports", permissions=permissions) as (page, _):
        for format_name, filename in (("LaTeX", "table.tex"), ("CSV", "table.csv")):
            expected = (merged_directory / filename).read_text()
            with page.expect_download() as download:
                page.get_by_text(f"Save {format_name}").first.click()
            assert download.value.suggested_filename == filename
            assert Path(download.value.path()).read_text() == expected
            page.get_by_text(f"Copy {format_name}").first.click()
            page.wait_for_selector("text=Copied.")
            assert page.evaluate("navigator.clipboard.readText()") == expected


def test_keys_and_mouse_move_viewport(browser, merged_directory):
    with open_first_setting(browser, merged_directory, "viewer") as (page, section):
        split_view = section.locator(".split-view")
        frames = [read_canvas(page, "figure canvas")]
        for key in ("+", "+", "ArrowRight", "ArrowUp", "-"):
            split_view.press(key)
            frames.append(read_canvas(page, "figure canvas"))
        assert len(set(frames)) == len(frames)

        box = split_view.bounding_box()

        def drag_mouse(start, end):
            page.mouse.move(box["x"] + start * box["width"], box["y"] + 50)
            page.mouse.down()
            page.mouse.move(box["x"] + end * box["width"], box["y"] + 50, steps=2)
            page.mouse.up()

        drag_mouse(0.5, 0.2)
        assert read_slider(section, ".divider") == 20 and read_canvas(page, "figure canvas") == frames[-1]
        drag_mouse(0.6, 0.7)
        assert read_slider(section, ".divider") == 20 and read_canvas(page, "figure canvas") != frames[-1]
        split_view.press("0")
        assert read_canvas(page, "figure canvas") == frames[0]


def test_error_map_matches_colorbar(browser, merged_directory):
    with open_first_setting(browser, merged_directory, "errors") as (page, section):
        assert not section.locator(".colorbar").is_visible()
        section.locator(".errors").check()
        assert section.locator(".colorbar").is_visible()
        assert section.locator(".ticks span").all_inner_texts() == ["0", "0.1", "0.2 or more"]
        # A difference of 17/255 is a third of 0.2, where the colorbar is pure red.
        script = """() => {
            const createGrayPixel = value => {
                const context = createCanvas(1, 1).getContext("2d");
                context.putImageData(new ImageData(Uint8ClampedArray.of(value, value, value, 255), 1), 0, 0);
                return context.canvas;
            };
            const errorMap = renderErrorMap(createGrayPixel(117), createGrayPixel(100), 0.2);
            return [...errorMap.getContext("2d").getImageData(0, 0, 1, 1).data];
        }"""
        assert page.evaluate(script) == [255, 0, 0, 255]


def test_back_button_restores_selection(browser, merged_directory):
    with open_first_setting(browser, merged_directory, "back") as (page, section):
        select_case(page, section, "b.png, seed 1", 3)
        expected = read_canvas(page, ".split-view")
        page.goto(merged_directory.as_uri())
        page.go_back()
        page.wait_for_selector("section[data-case-index='3']")
        assert section.locator(".case").input_value() == "b.png, seed 1"
        assert read_canvas(page, ".split-view") == expected


def test_phone_layout_is_legible_without_overflow(browser, merged_directory):
    with open_first_setting(browser, merged_directory, "phone", **PHONE) as (page, _):
        boxes = page.eval_on_selector_all("td, th, svg text, canvas, select", GET_BOXES)
        assert max(box["right"] for box in boxes) <= 390
        assert min(box["height"] for box in page.eval_on_selector_all("svg text", GET_BOXES)) >= 12


def test_narrow_screen_uses_cards(browser, merged_directory):
    device = PHONE | {"viewport": {"width": 280, "height": 844}}
    with open_first_setting(browser, merged_directory, "narrow", **device) as (page, _):
        assert page.locator("table.cards").count()
        assert max(box["right"] for box in page.eval_on_selector_all("td", GET_BOXES)) <= 280


def test_touch_zooms_and_moves_divider(browser, merged_directory):
    with open_first_setting(browser, merged_directory, "touch", **PHONE) as (page, section):
        section.locator(".split-view").scroll_into_view_if_needed()
        box = section.locator(".split-view").bounding_box()
        session = page.context.new_cdp_session(page)

        def dispatch_gesture(*frames):
            """Each frame holds the x position of each finger, as a fraction of the canvas width."""
            for index, positions in enumerate([*frames, ()]):
                points = [{"x": box["x"] + x * box["width"], "y": box["y"] + box["height"] / 2} for x in positions]
                event_type = "touchEnd" if not positions else "touchMove" if index else "touchStart"
                session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})

        dispatch_gesture((0.4, 0.6), (0.3, 0.7), (0.1, 0.9))
        page.wait_for_function("document.querySelector('.zoom').value > 1.95")
        assert read_slider(section, ".zoom") == pytest.approx(2, abs=0.05) and read_slider(section, ".divider") == 50
        dispatch_gesture((0.52,), (0.6,), (0.8,))
        page.wait_for_function("document.querySelector('.divider').value == 80")
