"""The HTML report in a real browser."""

import io
import shutil

import numpy as np
import pytest
import trimesh
from batch_helpers import ON_ITS_BACK, TUMBLE, chair, entries, require, run, save, stands
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

from upright_addon.batch.report import write_report

MARKUP = "<img src=x onerror=document.title='hit'><!--<script>&amp;.stl"


@pytest.fixture
def page():
    require(shutil.which("chromium"), "Chromium (.ci/setup-batch)")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda request: request.resource_type == "document" or problems.append(request.url)
        )
        yield page
        browser.close()
    assert not problems


def test_choices_made_on_the_page_are_applied_by_a_second_run(tmp_path, page):
    models, out, report = tmp_path / "in", tmp_path / "out", tmp_path / "r.html"
    save(models / "pick.obj", chair(TUMBLE))
    save(models / "leave.stl", chair(ON_ITS_BACK))
    save(models / MARKUP, chair(TUMBLE))
    (models / "broken.ply").write_text("ply")
    run(models, "-o", out, "--report", report, "--report", tmp_path / "r.json")

    page.goto(report.as_uri())
    names = page.locator("article h2").all_text_contents()
    assert names[0] == "broken.ply" and MARKUP in names and page.title() == "Auto Upright report"
    found = entries(tmp_path / "r.json")
    assert names[1:] == sorted(names[1:], key=lambda name: found[name]["confidence"])
    pick, leave = (page.locator("article", has_text=name) for name in ("pick.obj", "leave.stl"))
    before, after = (imread(io.BytesIO(pick.locator(f".{c} img").screenshot())) for c in ("before", "after"))
    assert before.std() > 0.1 and np.abs(before - after).mean() > 0.03

    pick.locator('[data-pose="2"]').click()
    assert pick.locator(".after img").get_attribute("src") == pick.locator(
        '[data-pose="2"] img'
    ).get_attribute("src")
    leave.locator(".before").click()
    with page.expect_download() as download:
        page.get_by_text("Save corrections (2)").click()
    download.value.save_as(tmp_path / "c.json")

    run(models, "-o", out, "--corrections", tmp_path / "c.json", "--report", report)
    assert (out / "leave.stl").read_bytes() == (models / "leave.stl").read_bytes()
    assert stands(out / MARKUP)
    old, new = (trimesh.load(folder / "pick.obj", process=False).vertices for folder in (models, out))
    assert np.ptp(new[:, 1] - old @ found["pick.obj"]["alternatives"][1]["up"]) < 1e-6
    page.reload()  # earlier choices carry over, so the next saved file is complete
    assert page.locator("article.corrected").count() == 2


def test_ten_thousand_files_are_paged_filtered_and_searched(tmp_path, page):
    def entry(index):
        status = "unsure" if index < 250 else "turned"
        alternatives = [{"up": [1, 0, 0], "score": 0.5}]
        found = {"status": status, "confidence": 0.5, "up_axis": "Z", "alternatives": alternatives}
        return found | {"file": f"{index}.stl", "warnings": [], "pictures": ["A" * 1500] * 2}

    write_report(tmp_path / "r.html", {"summary": "", "check": False}, map(entry, range(10_000)))
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("article").count() == 100
    assert page.locator("#range").inner_text().endswith("100 of 10000")
    page.select_option("#status", "unsure")
    page.click("#next")
    page.click("#next")
    assert page.locator("article").count() == 50
    page.select_option("#status", "")
    page.fill("#search", "9876")
    assert page.locator("article h2").all_text_contents() == ["9876.stl"]
