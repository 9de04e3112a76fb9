"""The server's front page, against a real server that requires a token."""

import json
import re
import subprocess
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

HIDDEN_INPUT = "987654321"
MARKUP = '<img src=x onerror="document.title=1">'
PROBLEM = {
    "task_id": "double",
    "prompt": f"Print twice the number. {MARKUP}",
    "tests": [
        {"input": "2\n", "output": "4\n", "public": True},
        {"input": f"{HIDDEN_INPUT}\n", "output": f"{2 * int(HIDDEN_INPUT)}\n"},
    ],
}
QUESTION = {"task_id": "product", "prompt": "What is 6 times 7?", "answer": "42"}
REPOSITORY = {
    "task_id": "answer",
    "files": {"core.py": "ANSWER = 41\n"},
    "hidden_tests": {"test_core.py": "from core import ANSWER\nassert ANSWER == 42"},
}


@pytest.fixture
def address(tmp_path, binary, write_rows):
    write_rows(tmp_path / "problems", [PROBLEM, REPOSITORY, QUESTION])
    (tmp_path / "tokens").write_text("first token-1\nsecond token-2\n")
    command_line = "serve --host 127.0.0.1 --port 0 --jobs 1 --problems problems --tokens tokens"
    with subprocess.Popen(
        [binary, *command_line.split()], cwd=tmp_path, stdout=subprocess.PIPE
    ) as server:
        try:
            yield re.search(r"127\.0\.0\.1:\d+", server.stdout.readline().decode())[0]
        finally:
            server.kill()


def post_json(address, path, body):
    connection = HTTPConnection(address)
    headers = {"Authorization": "Bearer token-1", "Content-Type": "application/json"}
    connection.request("POST", path, json.dumps(body), headers)
    response = connection.getresponse()
    assert response.status == 200
    return json.load(response)


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    click_button(page, "Continue")


@pytest.fixture
def front_page(page, address):
    page.goto(f"http://{address}/")
    sign_in(page, "token-1")
    expect(page.locator("#sessions")).to_be_visible()
    return page


def start_episode(page, scenario):
    page.get_by_role("form", name=scenario).get_by_text("Play").click()


def send_action(page, number, action_type, **fields):
    page.get_by_label("action type").select_option(label=action_type)
    for name, value in fields.items():
        page.locator(f"#play [name={name}]").fill(value)
    click_button(page, "Send")
    expect(page.locator("#step h2")).to_contain_text(f"Step {number}:")


def test_the_page_requires_a_valid_token_and_lists_only_its_sessions(page, address):
    post_json(address, "/reset", {"name": "mine"})
    page.goto(f"http://{address}/")
    sign_in(page, "guess")
    expect(page.locator("#token")).to_contain_text("does not accept")
    sign_in(page, "token-1")
    expect(page.locator("#sessions")).to_contain_text("mine")
    page.reload()
    expect(page.locator("#sessions h2")).to_have_text("1 session")
    assert "token-1" not in page.url
    click_button(page, "Forget token")
    sign_in(page, "token-2")
    expect(page.locator("#sessions h2")).to_have_text("0 sessions")


def test_a_repository_is_edited_with_the_generic_form(front_page):
    start_episode(front_page, "repository")
    send_action(front_page, 1, "read", path="core.py")
    expect(front_page.locator("#feedback")).to_contain_text("ANSWER = 41")
    send_action(front_page, 2, "edit", old_text="41", new_text="6 * 7\n# Two lines.")
    send_action(front_page, 3, "submit")
    expect(front_page.locator("#step h2")).to_contain_text("reward 1")


def test_a_question_is_answered_with_the_generic_form(front_page):
    start_episode(front_page, "interpreter")
    send_action(front_page, 1, "run", code="n = 6")
    send_action(front_page, 2, "run", code="n * 7")
    expect(front_page.locator("#feedback")).to_contain_text("42")
    send_action(front_page, 3, "submit", answer="42")
    expect(front_page.locator("#step h2")).to_contain_text("reward 1")


def test_an_episode_is_played_manually_and_replayed_step_by_step(front_page):
    start_episode(front_page, "code")
    expect(front_page.locator("#observation")).to_contain_text("Print twice the number.")
    send_action(front_page, 1, "run", code="print(input() * 2)", stdin="21")
    expect(front_page.locator("#feedback")).to_contain_text("2121")
    send_action(front_page, 2, "test")
    expect(front_page.locator("#feedback")).to_contain_text("Passed 0 of 1")
    send_action(front_page, 3, "submit", code="print(int(input()) * 2)")
    expect(front_page.locator("#step h2")).to_contain_text("reward 1")
    expect(front_page.locator("#facts")).to_contain_text("done · total reward 1")
    expect(front_page.locator("#play")).to_have_count(0)

    front_page.get_by_role("link", name="1 run").click()
    expect(front_page.locator("#step")).to_contain_text("print(input() * 2)")
    expect(front_page.locator("#step h2")).to_contain_text("reward 0")
    front_page.keyboard.press("ArrowRight")
    expect(front_page.locator("#feedback")).to_contain_text("Passed 0 of 1")
    front_page.go_back()
    expect(front_page.locator("#feedback")).to_contain_text("2121")


def test_a_candidate_cannot_bring_a_hidden_test_to_the_page(front_page):
    responses = []
    front_page.on("response", lambda response: responses.append(response))
    start_episode(front_page, "code")
    send_action(front_page, 1, "submit", code="n = int(input())\nprint(2 * n)\nassert n < 9, n")
    expect(front_page.locator("#feedback")).to_contain_text("Not accepted.")
    assert any("/replay/" in response.url for response in responses)
    for text in [front_page.content(), *(response.text() for response in responses)]:
        assert HIDDEN_INPUT not in text


def test_hostile_text_stays_bounded_text(front_page):
    front_page.get_by_role("form", name="code").get_by_label("Session name").fill(MARKUP)
    start_episode(front_page, "code")
    flood = f"import os\nos.write(1, ({MARKUP!r}.encode() + b'\\x1b[2J\\xff') * 10**6)"
    send_action(front_page, 1, "run", code=flood)
    expect(front_page.locator("#feedback")).to_contain_text(MARKUP + "\\u{1b}[2J\ufffd")
    assert len(front_page.locator("#feedback").text_content()) < 30_000
    front_page.set_viewport_size({"width": 360, "height": 700})
    assert front_page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(front_page.locator("img")).to_have_count(0)
    front_page.get_by_role("link", name="gradebox").click()
    expect(front_page.locator("#sessions")).to_contain_text(MARKUP)
    expect(front_page.locator("img")).to_have_count(0)


def test_a_script_scenario_gets_its_form_from_its_schema(front_page):
    start_episode(front_page, "ml_benchmark")
    protocol = {"sample_size": "12", "duration_days": "3", "technique": "by hand"}
    send_action(front_page, 1, "propose_protocol", controls="first\nsecond", **protocol)
    expect(front_page.locator("#observation")).to_contain_text("first, second")
    send_action(front_page, 2, "accept")
    expect(front_page.locator("#step")).to_contain_text("reward breakdown")


def test_a_request_error_is_shown_in_its_form(front_page):
    form = front_page.get_by_role("form", name="code")
    form.get_by_label("Task").fill("nowhere")
    start_episode(front_page, "code")
    expect(form.get_by_role("alert")).to_contain_text("nowhere")


def test_sessions_are_paged_filtered_opened_and_deleted(front_page, address):
    for number in range(23):
        name = "odd" if number % 2 else "even"
        post_json(address, "/reset", {"session_id": f"s{number:02}", "name": name})
    post_json(address, "/reset", {"session_id": "s01", "scenario": "ml_benchmark"})
    ids = front_page.locator("#sessions tbody a")
    front_page.get_by_label("Order").select_option(label="Oldest first")
    expect(ids).to_have_count(20)
    click_button(front_page, "Next")
    expect(ids).to_have_text(["s20", "s21", "s22"])
    front_page.get_by_label("Exact name").fill("odd")
    click_button(front_page, "Filter")
    expect(ids).to_have_count(11)
    front_page.get_by_label("Exact id").fill("s01")
    click_button(front_page, "Filter")
    expect(ids).to_have_text(["s01"])

    ids.click()
    expect(front_page.locator("#facts")).to_contain_text("ml_benchmark")
    front_page.get_by_label("Episode").select_option(label="Episode 1 of 2")
    expect(front_page.locator("#facts")).to_contain_text("code · double")
    expect(front_page.locator("#play")).to_have_count(0)
    front_page.once("dialog", lambda dialog: dialog.accept())
    click_button(front_page, "Delete")
    expect(front_page.locator("#sessions h2")).to_have_text("22 sessions")


def test_a_session_opens_at_its_top_in_a_narrow_window(front_page, address):
    post_json(address, "/reset", {"session_id": "mine"})
    front_page.set_viewport_size({"width": 390, "height": 600})
    front_page.reload()
    front_page.get_by_role("link", name="mine").click()
    expect(front_page.locator("#play")).to_be_visible()
    assert front_page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 390]
