"""`gradebox.session_store`."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from gradebox.session_store import (
    SessionDeleteError,
    SessionNotFoundError,
    StoredSession,
    delete_session,
    list_sessions,
    load_session,
    save_session,
    session_exists,
)


def test_a_session_is_one_file_and_comes_back_with_a_tuple_of_messages(tmp_path):
    messages = ["héllo", {"role": "user", "content": [1, 1.0, None, True, 0.1]}]
    directory = tmp_path / "new" / "directory"
    assert save_session(StoredSession("a-1", messages, 3, 4), directory) == directory / "a-1.json"
    assert [file.name for file in directory.iterdir()] == ["a-1.json"]
    assert repr(load_session("a-1", str(directory))) == repr(
        StoredSession("a-1", tuple(messages), 3, 4)
    )


def test_saving_again_replaces(tmp_path):
    for tokens in (1, 2):
        save_session(StoredSession("a", ("m",) * tokens, tokens, 0), tmp_path)
    assert load_session("a", tmp_path) == StoredSession("a", ("m", "m"), 2, 0)


def test_the_list_is_sorted_and_ignores_foreign_files(tmp_path):
    for session_id in ("b", "c", "a"):
        save_session(StoredSession(session_id), tmp_path)
    for name in ("notes.txt", "d.json.tmp", ".hidden.json", "two words.json"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "directory.json").mkdir()
    assert list_sessions(tmp_path) == ["a", "b", "c"]


def test_a_missing_directory_is_empty_and_is_not_made(tmp_path):
    directory = tmp_path / "absent"
    assert list_sessions(directory) == []
    assert not session_exists("a", directory) and not delete_session("a", directory)
    with pytest.raises(SessionNotFoundError):
        load_session("a", directory)
    assert not directory.exists()


def test_loading_a_missing_session_is_a_key_error_that_names_it(tmp_path):
    with pytest.raises(SessionNotFoundError, match="nobody") as raised:
        load_session("nobody", tmp_path)
    assert isinstance(raised.value, KeyError) and not isinstance(raised.value, FileNotFoundError)
    assert pickle.loads(pickle.dumps(raised.value)).args == ("nobody",)


def test_deleting_is_true_then_false_and_touches_no_other(tmp_path):
    for session_id in "ab":
        save_session(StoredSession(session_id), tmp_path)
    assert session_exists("a", tmp_path)
    assert [delete_session("a", tmp_path) for _ in range(2)] == [True, False]
    assert not session_exists("a", tmp_path) and list_sessions(tmp_path) == ["b"]


def test_of_racing_deletes_exactly_one_is_true(tmp_path):
    start = Barrier(8)

    def delete(_):
        start.wait()
        return delete_session("a", tmp_path)

    with ThreadPoolExecutor(8) as threads:
        for _ in range(20):
            save_session(StoredSession("a"), tmp_path)
            assert sum(threads.map(delete, range(8))) == 1


def test_a_reader_never_sees_half_a_save(tmp_path):
    def save_and_load(n):
        save_session(StoredSession("a", ["x" * 1000] * n, n), tmp_path)
        session = load_session("a", tmp_path)
        return len(session.messages) == session.input_tokens

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(save_and_load, range(60)))


def test_a_delete_that_fails_has_its_cause(tmp_path):
    (tmp_path / "locked.json").mkdir()
    with pytest.raises(SessionDeleteError, match="locked") as raised:
        delete_session("locked", tmp_path)
    assert isinstance(raised.value, OSError) and isinstance(raised.value.__cause__, OSError)


def test_a_damaged_file_is_named_and_hides_no_other(tmp_path):
    save_session(StoredSession("good"), tmp_path)
    (tmp_path / "bad.json").write_text('{"session_id": "ba')
    with pytest.raises(ValueError, match=r"bad\.json"):
        load_session("bad", tmp_path)
    assert load_session("good", tmp_path) == StoredSession("good")
    assert delete_session("bad", tmp_path)


def test_a_file_saved_by_an_editor_loads(tmp_path):
    text = '\ufeff{\r\n"session_id": "a", "messages": ["m"],\r\n"input_tokens": 1}\r\n'
    (tmp_path / "a.json").write_bytes(text.encode())
    assert load_session("a", tmp_path) == StoredSession("a", ("m",), 1, 0)


@pytest.mark.parametrize("session_id", ["", "../up", "a/b", "a.b", "a\0", "x" * 129])
def test_an_id_cannot_leave_the_directory(tmp_path, session_id):
    for call in (load_session, session_exists, delete_session):
        with pytest.raises(ValueError, match="session_id"):
            call(session_id, tmp_path)
    with pytest.raises(ValueError, match="session_id"):
        save_session(StoredSession(session_id), tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("messages", "one string", TypeError),
        ("messages", [object()], TypeError),
        ("messages", [{1: "key"}], TypeError),
        ("messages", [float("nan")], ValueError),
        ("messages", [2**70], ValueError),
        ("messages", ["\ud800"], ValueError),
        ("input_tokens", -1, ValueError),
        ("output_tokens", "2", TypeError),
    ],
)
def test_what_would_not_come_back_unchanged_is_refused(tmp_path, name, value, error):
    with pytest.raises(error, match=name):
        save_session(StoredSession("a", **{name: value}), tmp_path)
    assert list_sessions(tmp_path) == []
