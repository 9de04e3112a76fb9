"""The HTML report, opened from a file and clicked through."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

CORRECT = "for i in range(int(input())): print(i)"
LATE_MISMATCH = "for i in range(int(input())): print(i + (i == 2500))"
CRASH = "items = []\nprint(items[0])  # needle"
MARKUP = '</script><img src=x onerror="document.title=1"><!--'
HOSTILE = f"import os\nos.write(1, ({MARKUP!r}.encode() + b'\\x1b[2J\\xff') * 10**6)"
RAISING = f"raise ValueError({MARKUP!r})"


@pytest.fixture(scope="module")
def directory(tmp_path_factory, gradebox, write_rows):
    directory = tmp_path_factory.mktemp("report")
    test = {"input": "3000\n", "output": "".join(f"{i}\n" for i in range(3000))}
    samples = {
        "count": [CORRECT, CORRECT, LATE_MISMATCH],
        "crash": [CRASH, CORRECT, LATE_MISMATCH],
        MARKUP: [HOSTILE, RAISING, LATE_MISMATCH],
        "crowd": [CORRECT] * 250,
        **{f"filler/{number}": [CORRECT] * 3 for number in range(60)},
    }
    problems = [
        {"task_id": task, "difficulty": "hard" if task == "crash" else "easy", "tests": [test]}
        for task in samples
    ]
    write_rows(directory / "problems", problems)
    rows = [
        {"task_id": task, "solution": source}
        for task, sources in samples.items()
        for source in sources
    ]
    write_rows(directory / "samples", rows)
    gradebox(directory, "grade problems samples --trace --out new --report new.html")
    old = [{"task_id": "count", "solution": CORRECT}, {"task_id": "crash", "solution": CRASH}]
    write_rows(directory / "samples", old)
    gradebox(directory, "grade problems samples --trace --out old")
    gradebox(directory, "report new --against old --html against.html")
    (directory / "cut").write_bytes((directory / "new").read_bytes()[:-20])
    gradebox(directory, "report cut --html cut.html")
    return directory


@pytest.fixture
def report(page, directory):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((directory / "new.html").as_uri())
    yield page
    assert all(url.startswith(directory.as_uri()) for url in requests)


def open_sample(page, number):
    page.get_by_label(f"Sample {number}:").click()
    return page.locator("dialog")


def test_the_overview_has_scores_verdicts_and_charts(report):
    expect(report.locator(".headline strong")).to_have_text("96.9%")
    expect(report.locator("#scores circle")).to_have_count(3)
    expect(report.locator("#verdicts")).to_contain_text("accepted433")
    expect(report.locator("#matches")).to_have_text("439 samples of 64 tasks")
    titles = report.locator("#time-histogram > div").evaluate_all("all => all.map(it => it.title)")
    assert sum(int(title.split()[0]) for title in titles) == 439


def test_a_click_shows_the_source_the_input_and_the_first_difference(report):
    dialog = open_sample(report, 2)
    expect(dialog.locator(".source")).to_contain_text(LATE_MISMATCH)
    expect(dialog.locator(".input pre")).to_have_text("3000")
    expect(dialog.locator(".difference mark")).to_have_text(["2500", "2501"])
    expect(dialog.locator(".line:has(mark)").first).to_have_attribute("data-number", "2501")
    dialog.get_by_text("Close").click()
    expect(dialog).to_be_hidden()


def test_a_crash_shows_its_traceback_its_line_and_its_trace(report):
    dialog = open_sample(report, 3)
    expect(dialog.locator(".stderr")).to_contain_text("IndexError")
    expect(dialog.locator(".source .marked")).to_contain_text("print(items[0])")
    expect(dialog.locator(".trace")).to_contain_text("items = []")


def test_arrow_keys_step_through_the_matching_samples_and_update_the_url(report):
    report.get_by_label("Verdict", exact=True).select_option("wrong_answer")
    dialog = open_sample(report, 2)
    expect(dialog).to_be_visible()
    report.keyboard.press("ArrowRight")
    expect(dialog.locator("h2")).to_have_text("crash sample 5")
    report.reload()
    expect(dialog.locator("h2")).to_have_text("crash sample 5")


def test_verdicts_errors_and_difficulties_filter_the_grid(report):
    cells = report.locator("#grid .cell")
    report.locator("#verdicts").get_by_text("wrong answer").click()
    expect(cells).to_have_count(4)
    report.get_by_label("Difficulty").select_option("hard")
    expect(cells).to_have_count(1)
    report.locator("#verdicts").get_by_text("IndexError").click()
    expect(cells).to_have_text(["R"])
    report.get_by_text("Clear filters").click()
    expect(report.locator("#matches")).to_have_text("439 samples of 64 tasks")


def test_search_finds_tasks_errors_samples_and_source(report):
    matches = report.locator("#matches")
    for query, expected in [
        ("FILLER/5", "33 samples of 11 tasks"),
        ('"filler/5"', "3 samples of 1 task"),
        ("indexerror", "1 sample of 1 task"),
        ("needle", "0 samples of 0 tasks"),
        ("#400", "1 sample of 1 task"),
        ("(i == 2500)", "0 samples of 0 tasks"),
    ]:
        report.get_by_label("Search").fill(query)
        expect(matches).to_have_text(expected)
    report.get_by_label("in sources and outputs too").check()
    expect(matches).to_have_text("3 samples of 3 tasks")


def test_the_grid_is_paged_and_sorted_and_long_rows_expand(report):
    report.get_by_text("50 more").click()
    expect(open_sample(report, 258).locator(".source")).to_contain_text(CORRECT)
    report.keyboard.press("Escape")
    report.get_by_role("button", name="Next").click()
    expect(report.locator(".task")).to_have_count(14)
    report.get_by_label("Order").select_option("hardest")
    expect(report.locator(".task .rate").first).to_have_text("0/3")


def test_hostile_text_stays_text(report):
    expect(report.locator("#verdicts")).to_contain_text("ValueError: </script><img")
    dialog = open_sample(report, 6)
    expect(dialog.locator("h2")).to_contain_text(MARKUP)
    expect(dialog.locator(".actual")).to_contain_text(MARKUP + "\\u{1b}[2J\ufffd")
    assert len(dialog.locator(".actual").text_content()) < 3000
    dialog.get_by_label("Next sample").click()
    expect(dialog.locator(".stderr")).to_contain_text(MARKUP)
    expect(report.locator("img")).to_have_count(0)
    expect(report).to_have_title("new · gradebox")


def test_a_narrow_window_needs_no_horizontal_scrolling(report):
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth") <= 360
    assert open_sample(report, 6).evaluate("it => it.scrollWidth") <= 360


def test_a_comparison_leads_to_the_tasks_that_changed(page, directory):
    page.goto((directory / "against.html").as_uri())
    expect(page.locator("#against")).to_contain_text("within noise")
    expect(page.locator("#lost")).to_contain_text("1/1 → 2/3")
    page.locator("#gained").get_by_text("crash").click()
    expect(page.locator("#grid .cell")).to_have_text(["R", "", "W"])


def test_the_report_of_a_truncated_file_has_a_note(page, directory):
    page.goto((directory / "cut.html").as_uri())
    expect(page.locator("#notes")).to_contain_text("cut is truncated")
    expect(page.locator("#matches")).to_have_text("438 samples of 64 tasks")


def test_a_class_report_shows_each_submissions_points_and_groups(page, tmp_path, gradebox):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    gradebox(tmp_path, "grade packages/divisor class --report class.html")
    page.goto((tmp_path / "class.html").as_uri())
    page.get_by_label("Search").fill("team-2")
    expect(page.locator("#grid .cell")).to_have_count(1)
    dialog = open_sample(page, 1)
    expect(dialog.locator(".title")).to_have_text("team-2, 40 of 100 points")
    expect(dialog.locator(".groups tr").last).to_have_text("secret/2-largewrong answer0 of 60")
