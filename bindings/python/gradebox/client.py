"""A client of `gradebox serve`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from ._arguments import GradeOptions, RunOptions, check_type, parse_run_options
from ._http import Transport, drop_none_values, quote_path_segment
from .grading import FileSet, OnError, check_options, raise_on_error
from .results import Grade, Record, RunResult, Step

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")

SERVER_ONLY_OPTIONS = ("packages",)


class ListOptions(TypedDict, total=False):
    """The page to list. `name` and `id` are exact filters."""

    page: int
    page_size: int
    orderby: Literal["create_time", "update_time"]
    desc: bool
    name: str | None
    id: str | None


class ResetOptions(TypedDict, total=False):
    """The fields of `POST /reset`."""

    seed: int | None
    scenario: str | None
    difficulty: str | None
    task_id: str | int | None
    options: Mapping[str, Any] | None
    name: str | None


class Page(list[T]):
    """One page of a listing. `total` counts the rows of all pages."""

    def __init__(self, rows: Iterable[T], total: int) -> None:
        super().__init__(rows)
        self.total = total


class Client:
    """A client of the server at `url`. `timeout` is the seconds to wait for each response."""

    def __init__(self, url: str, token: str | None = None, *, timeout: float | None = None) -> None:
        self._http = Transport(url, token, timeout)

    def __repr__(self) -> str:
        return f"Client({self._http.url.geturl()!r})"

    def run(
        self,
        source: str,
        stdin: str | None = None,
        *,
        language: str = "python",
        args: Sequence[str] = (),
        **options: Unpack[RunOptions],
    ) -> RunResult:
        """Runs a program on the server. The arguments are those of `gradebox.run`."""
        parse_run_options(options)
        program = {"source": source, "stdin": stdin, "language": language, "args": args}
        return RunResult(self._http.post("/run", **program, **_to_request_fields(options)))

    def grade(
        self,
        problem: Mapping[str, Any] | str | None = None,
        solution: str | FileSet | None = None,
        *,
        task_id: str | int | None = None,
        completion: str | None = None,
        language: str = "python",
        on_error: OnError = "raise",
        **options: Unpack[GradeOptions],
    ) -> Grade:
        """As `gradebox.grade`, against `problem` or the server's own problem `task_id`."""
        check_options(on_error, options)
        field = "files" if isinstance(solution, Mapping) else "solution"
        sample = {field: solution, "completion": completion, "language": language}
        fields = {"problem": problem, "task_id": task_id, **sample, **_to_request_fields(options)}
        grade = Grade(self._http.post("/grade", **fields))
        if on_error == "raise":
            raise_on_error([grade])
        return grade

    def scenarios(self) -> list[dict[str, Any]]:
        """Returns the server's scenarios, with their difficulties and schemas."""
        return list(self._http.get("/scenarios")["scenarios"])

    def reset(
        self,
        *,
        session_id: str | None = None,
        assistant_id: str | None = None,
        **setup: Unpack[ResetOptions],
    ) -> Episode:
        """Starts an episode, in a new session unless `session_id` is that of an existing one."""
        reply = self._http.post("/reset", session_id=session_id, assistant_id=assistant_id, **setup)
        return Episode(self, reply)

    def step(
        self,
        session_id: str,
        action: Mapping[str, Any],
        *,
        round_number: int | None = None,
        usage: Mapping[str, int] | None = None,
    ) -> Step:
        """Applies `action`. With `round_number`, a retry is idempotent."""
        extras = {"round_number": round_number, "usage": usage}
        reply = self._http.post("/step", session_id=session_id, action=action, **extras)
        return Step(*(reply[field] for field in Step._fields))

    def fork(
        self, session_id: str, round_number: int | None = None, *, episode_id: str | None = None
    ) -> Episode:
        """Copies an episode of a session, up to `round_number`, into a new session."""
        path = f"/sessions/{quote_path_segment('session_id', session_id)}/fork"
        reply = self._http.post(path, round_number=round_number, episode_id=episode_id)
        return Episode(self, reply)

    def replay(self, episode_id: str) -> dict[str, Any]:
        """Returns the recorded steps of the episode `episode_id`."""
        return dict(self._http.get(f"/replay/{quote_path_segment('episode_id', episode_id)}"))

    def list_sessions(self, **listing: Unpack[ListOptions]) -> Page[Session]:
        """Returns a page of this token's sessions."""
        return self._list_records("/sessions", Session, listing)

    def session(self, session_id: str) -> Session:
        """Returns the session `session_id`, with its `messages` and `episodes`."""
        return Session(
            self, self._http.get(f"/sessions/{quote_path_segment('session_id', session_id)}")
        )

    def delete_session(self, session_id: str) -> bool:
        """Deletes a session and its episodes. Returns whether it existed."""
        return self._http.delete(f"/sessions/{quote_path_segment('session_id', session_id)}")

    def create_assistant(self, name: str) -> Assistant:
        """Creates an assistant: a named model or policy."""
        return Assistant(self, self._http.post("/assistants", name=check_type("name", name, str)))

    def list_assistants(self, **listing: Unpack[ListOptions]) -> Page[Assistant]:
        """Returns a page of this token's assistants."""
        return self._list_records("/assistants", Assistant, listing)

    def assistant(self, assistant_id: str) -> Assistant:
        """Returns the assistant `assistant_id`."""
        return Assistant(self, self._http.get(_get_assistant_path(assistant_id)))

    def delete_assistant(self, assistant_id: str) -> bool:
        """Deletes an assistant and keeps its sessions. Returns whether it existed."""
        return self._http.delete(_get_assistant_path(assistant_id))

    def _list_records(self, path: str, record_class: type[R], listing: ListOptions) -> Page[R]:
        query = drop_none_values(listing)
        for name, value in query.items():
            if name not in ListOptions.__annotations__:
                raise TypeError(f"unexpected keyword argument {name!r}")
            check_type(name, value, {"page": int, "page_size": int, "desc": bool}.get(name, str))
        if "desc" in query:
            query["desc"] = str(query["desc"]).lower()
        reply = self._http.get(path, **query)
        return Page(
            (record_class(self, row) for row in reply[path.rpartition("/")[2]]), reply["total"]
        )


def _get_assistant_path(assistant_id: str) -> str:
    return f"/assistants/{quote_path_segment('assistant_id', assistant_id)}"


def _to_request_fields(options: Mapping[str, object]) -> dict[str, object]:
    for name in SERVER_ONLY_OPTIONS:
        if options.get(name):
            raise ValueError(f"{name} is set by the server's own flags alone")
    limits = {name: value for name, value in options.items() if name.endswith("_limit")}
    others = {
        name: value
        for name, value in options.items()
        if name not in (*limits, *SERVER_ONLY_OPTIONS)
    }
    return {**others, "limits": limits or None}


class RemoteRecord(Record):
    """A snapshot of a record on the server."""

    def __init__(self, client: Client, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self._client = client


R = TypeVar("R", bound=RemoteRecord)


class Episode(RemoteRecord):
    """An episode that has just started."""

    session_id: str
    episode_id: str
    seed: int
    observation: Any

    def step(
        self,
        action: Mapping[str, Any],
        *,
        round_number: int | None = None,
        usage: Mapping[str, int] | None = None,
    ) -> Step:
        """Applies `action` in this episode's session."""
        return self._client.step(self.session_id, action, round_number=round_number, usage=usage)

    def fork(self, round_number: int | None = None) -> Episode:
        """Copies this episode, as it is now or was at `round_number`, into a new session."""
        return self._client.fork(self.session_id, round_number, episode_id=self.episode_id)

    def replay(self) -> dict[str, Any]:
        """Returns the recorded steps of this episode."""
        return self._client.replay(self.episode_id)


class Session(RemoteRecord):
    """A stored session. In a listing, `messages` and `episodes` are None."""

    session_id: str
    name: str
    assistant_id: str | None
    input_tokens: int
    output_tokens: int
    create_time: float
    update_time: float
    messages: list[Any] | None = None
    episodes: list[str] | None = None

    @property
    def id(self) -> str:
        return self.session_id

    def reset(self, **setup: Unpack[ResetOptions]) -> Episode:
        """Starts a new episode in this session."""
        return self._client.reset(session_id=self.id, **setup)

    def delete(self) -> bool:
        """Deletes this session and its episodes. Returns whether it existed."""
        return self._client.delete_session(self.id)

    def _get_repr_fields(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "assistant_id": self.assistant_id}


class Assistant(RemoteRecord):
    """A named model or policy, which owns sessions."""

    id: str
    name: str
    create_time: float

    def create_session(self, name: str | None = None) -> Session:
        """Creates a session that belongs to this assistant and has no episode yet."""
        path = f"{_get_assistant_path(self.id)}/sessions"
        return Session(self._client, self._client._http.post(path, name=name))

    def list_sessions(self, **listing: Unpack[ListOptions]) -> Page[Session]:
        """Returns a page of this assistant's sessions."""
        return self._client._list_records(
            f"{_get_assistant_path(self.id)}/sessions", Session, listing
        )

    def delete(self) -> bool:
        """Deletes this assistant and keeps its sessions. Returns whether it existed."""
        return self._client.delete_assistant(self.id)
