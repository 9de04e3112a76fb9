"""`Client`, against the package's own server."""

import pytest

import gradebox
from gradebox.errors import InvalidRequestError, NotFoundError, ServerError

SUM = "input()\nprint(sum(map(int, input().split())))"


@pytest.fixture
def client(url):
    return gradebox.Client(url)


def test_running_and_grading_give_what_they_give_in_process(client, add):
    arguments = {"source": "print(input())", "stdin": "é", "time_limit": "2s"}
    assert client.run(**arguments) == gradebox.run(**arguments)
    remote = client.grade(add, "print(3)", all_tests=True).to_dict()
    assert gradebox.grade(add, "print(3)", all_tests=True).to_dict().items() <= remote.items()
    assert client.grade(task_id="sum", solution=SUM).passed
    with pytest.raises(gradebox.GradingError):
        client.grade({"tests": []}, "")


def test_an_episode_is_played_replayed_and_deleted(client):
    assert "code" in [scenario["name"] for scenario in client.scenarios()]
    episode = client.reset(task_id="sum", name="mine")
    action = {"action_type": "submit", "code": SUM}
    step = episode.step(action, round_number=0, usage={"input_tokens": 7, "output_tokens": 2})
    assert (step.reward, step.done) == (1.0, True)
    assert episode.step(action, round_number=0) == step
    assert episode.replay()["total_reward"] == 1.0
    session = client.session(episode.session_id)
    assert (session.name, session.input_tokens) == ("mine", 7)
    assert session.episodes == [episode.episode_id]
    assert (session.delete(), session.delete()) == (True, False)
    with pytest.raises(NotFoundError, match="Session not found"):
        episode.step(action)


def test_an_episode_forks_at_an_earlier_round(client):
    episode = client.reset(task_id="sum")
    assert episode.step({"action_type": "submit", "code": "print(3)"}).done
    fork = episode.fork(0)
    assert fork.observation == episode.observation and fork.session_id != episode.session_id
    assert fork.step({"action_type": "submit", "code": SUM}).reward == 1.0


def test_an_assistants_sessions_are_listed_by_page_order_and_filter(client):
    assistant = client.assistant(client.create_assistant("policy").id)
    created = [assistant.create_session(f"s{n}") for n in range(5)]
    pages = [assistant.list_sessions(page=n, page_size=2, desc=False) for n in (1, 2, 3, 4)]
    assert [len(page) for page in pages] == [2, 2, 1, 0] and pages[0].total == 5
    assert [session.name for page in pages for session in page] == [s.name for s in created]
    assert [session.id for session in assistant.list_sessions()] == [s.id for s in created[::-1]]
    assert [session.id for session in assistant.list_sessions(name="s3")] == [created[3].id]
    assert assistant.list_sessions(name="s3", id=created[2].id) == []
    assert assistant.list_sessions(page_size=0) == []
    assert assistant.id in [one.id for one in client.list_assistants(name="policy")]
    assert (assistant.delete(), assistant.delete()) == (True, False)
    with pytest.raises(NotFoundError, match="You don't own the assistant"):
        assistant.list_sessions()


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("desc", "false", TypeError),
        ("desc", 0, TypeError),
        ("page", "2", TypeError),
        ("page", -1, InvalidRequestError),
        ("orderby", "size", ValueError),
        ("order", "size", TypeError),
    ],
)
def test_an_invalid_listing_argument_is_named(client, name, value, error):
    with pytest.raises(error, match=name):
        client.list_sessions(**{name: value})


def test_an_id_cannot_name_another_route(client):
    for session_id in ("../health", "a?b", "..", ""):
        with pytest.raises((ValueError, NotFoundError)):
            client.session(session_id)


def test_a_token_is_sent_and_never_shown(start_server):
    with start_server(token="a-secret-token") as url:
        client = gradebox.Client(url, "a-secret-token")
        assert client.list_sessions() == [] and "secret" not in repr(client)
        with pytest.raises(ServerError) as refused:
            gradebox.Client(url).list_sessions()
    assert refused.value.status == 401
    with pytest.raises(ConnectionError):
        client.list_sessions()


def test_a_url_needs_its_scheme():
    with pytest.raises(ValueError, match="url"):
        gradebox.Client("127.0.0.1:8000")
