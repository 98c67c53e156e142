"""A directory job processes each file exactly once. Upscaling shows that: a width of 12 becomes 24, then 48."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pnp.cli.result_writer import ResultWriter
from pnp.io.images import read_image

pytestmark = pytest.mark.slow

UPSCALE = ("restore", "task=superres", "task.factor=2", "method=l2", "task.sigma=0", "input=images")
IN_PLACE = (*UPSCALE, "output=images", "overwrite=true")
IN_PLACE_WIDTHS = {"a.png": 24, "b.png": 24, "c.jpg": 12, "c.jpg.png": 24}


def read_widths(directory):
    return {path.name: read_image(path).pixels.shape[1] for path in Path(directory).glob("[!.]*")}


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).glob("[!.]*")}


def corrupt_file():
    Path("images/b.png").write_bytes(Path("original.png").read_bytes()[:100])


def repair_file():
    shutil.copy("original.png", "images/b.png")


@pytest.fixture(autouse=True)
def images(cli, photo):
    Path("images").mkdir()
    for name in ("images/a.png", "images/b.png", "images/c.jpg", "original.png"):
        Image.fromarray((255 * photo[:12, :12]).astype(np.uint8)).save(name)


def test_non_images_are_skipped_and_failures_are_isolated(cli):
    Path("2024").mkdir()
    for name in ("A.PNG", "b.png", "b.jpg"):
        Image.open("original.png").save(f"2024/{name}")
    for name in ("Thumbs.db", ".DS_Store", "._b.png", "truncated.png"):
        Path("2024", name).write_bytes(Path("original.png").read_bytes()[:100])
    printed = cli("restore", "input=2024", "output=2025", "method=l2", "task.sigma=0.05", status=1)
    assert "Skipped 3" in printed
    assert "truncated.png failed" in printed
    assert sorted(read_files("2025")) == ["A.PNG", "b.jpg.png", "b.png"]


def test_job_resumes_after_failure(cli):
    corrupt_file()
    cli(*UPSCALE, "output=restored", status=1)
    repair_file()
    assert "2 of 3" in cli(*UPSCALE, "output=restored")
    assert sorted(os.listdir("restored")) == ["a.png", "b.png", "c.jpg.png"]


@pytest.mark.parametrize("change", [(), ("strength=2",)])
def test_in_place_job_restores_only_the_repaired_file(cli, change):
    corrupt_file()
    cli(*IN_PLACE, status=1)
    repair_file()
    assert ("1 of 3" if change else "2 of 3") in cli(*IN_PLACE, *change)
    assert read_widths("images") == IN_PLACE_WIDTHS


@pytest.mark.parametrize("change", [(), ("input=./images/",), ("share=1/2",)])
def test_in_place_job_is_idempotent(cli, change):
    cli(*IN_PLACE)
    cli(*IN_PLACE, *change)
    assert read_widths("images") == IN_PLACE_WIDTHS


def test_in_place_job_with_error_maps_is_idempotent(cli):
    command = (*IN_PLACE, "task.sigma=0.02", "uncertainty=1")
    cli(*command)
    Path("images/a.png.error.tif").unlink()
    expected = read_files("images")
    assert "3 of 3" in cli(*command)
    assert read_files("images") == expected


def test_copied_results_are_recognized(cli):
    cli(*IN_PLACE)
    shutil.copytree("images", "copy", copy_function=shutil.copy)
    assert "3 of 3" in cli(*IN_PLACE, "input=copy", "output=copy")


def test_other_settings_on_in_place_results_are_rejected(cli):
    Path("images/c.jpg").unlink()
    cli(*IN_PLACE)
    assert f"delete {Path('images/.pnp-in-place')}" in cli.refused(*IN_PLACE, "strength=2")


def test_new_original_under_a_finished_name_is_restored(cli):
    cli(*IN_PLACE)
    repair_file()
    assert "2 of 3" in cli(*IN_PLACE)
    assert read_widths("images") == IN_PLACE_WIDTHS


def test_input_replaced_during_restoration_is_kept(cli, monkeypatch):
    write_page = ResultWriter.write_page

    def replace_input_and_write(writer, *arguments):
        writer.output_path.write_bytes(b"new exposure")
        write_page(writer, *arguments)

    monkeypatch.setattr(ResultWriter, "write_page", replace_input_and_write)
    assert "a.png changed during its restoration" in cli(*IN_PLACE, "share=1/3", status=1)
    assert Path("images/a.png").read_bytes() == b"new exposure"


def test_interrupt_after_commit_does_not_repeat_the_file(cli, monkeypatch):
    def raise_interrupt(text):
        if text.startswith("Wrote"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("pnp.cli.restore_file.print_message", raise_interrupt)
        cli(*IN_PLACE, status=130)
    assert "1 of 3" in cli(*IN_PLACE)
    assert read_widths("images") == IN_PLACE_WIDTHS


def test_kernel_in_input_directory_is_not_overwritten(cli):
    np.save("images/kernel.npy", np.eye(3))
    deblur = ("restore", "task=deblur", "task.kernel=images/kernel.npy", "method=l2", "task.sigma=0.02")
    assert "Skipped kernel.npy" in cli(*deblur, "input=images", "output=images", "overwrite=true")
    np.testing.assert_array_equal(np.load("images/kernel.npy"), np.eye(3))


def test_error_map_does_not_replace_an_input(cli):
    Image.open("original.png").save("images/a.png.error.tif")
    assert "error map of a.png" in cli.refused(*IN_PLACE, "uncertainty=1")


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_link_to_another_input_is_not_restored_again(cli):
    Path("images/latest.png").symlink_to("a.png")
    cli(*IN_PLACE)
    assert read_widths("images") == IN_PLACE_WIDTHS | {"latest.png": 24}


def test_shards_resume_after_reassignment(cli):
    corrupt_file()
    sweep = (*UPSCALE, "-m", "output=restored", "share=1/2,2/2")
    cli(*sweep, status=1)
    Path("images/b.png").unlink()
    shutil.copy("original.png", "images/d.png")
    printed = cli(*sweep)
    assert printed.count("Wrote") == 1
    assert read_widths("restored") == {"a.png": 24, "c.jpg.png": 24, "d.png": 24}


def test_killed_job_resumes(cli, photo, run_until_killed):
    Path("in").mkdir()
    for index in range(4):
        Image.fromarray((255 * photo[index:]).astype(np.uint8)).save(f"in/{index}.png")
    command = ("restore", "input=in", "output=out", "plugins=killing.py", "prior=killing", "task.sigma=0.1")
    run_until_killed(command, call_number=3)
    modification_time = Path("out/1.png").stat().st_mtime_ns
    assert "exists" in cli.refused(*command, "strength=2")
    assert "2 of 4" in cli(*command)
    assert sorted(os.listdir("out")) == ["0.png", "1.png", "2.png", "3.png"]
    assert Path("out/1.png").stat().st_mtime_ns == modification_time
    assert read_image("out/3.png").pixels.shape == (42, 51)
    assert "exists" in cli.refused(*command)
