"""JSON over HTTP, with the server's errors as exceptions."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from ._arguments import check_type, to_json
from .errors import InvalidRequestError, NotFoundError, ServerError

# A 503 guarantees that the server changed nothing, so any request may be retried.
SERVICE_UNAVAILABLE = 503
MAX_ATTEMPTS = 5
MAX_RETRY_DELAY_SECONDS = 10
ERROR_BY_STATUS: dict[int, type[ServerError]] = {
    400: InvalidRequestError,
    404: NotFoundError,
    413: InvalidRequestError,
    422: InvalidRequestError,
}


def quote_path_segment(name: str, value: str) -> str:
    """Returns the id `value` as one URL path segment. `name` is the argument's name."""
    if not check_type(name, value, str).strip("."):
        raise ValueError(f"{name} must be an id, not {value!r}")
    return quote(value, safe="")


def drop_none_values(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


class Transport:
    """Opens a connection for each request, so threads and forked children can share it."""

    def __init__(self, url: str, token: str | None, timeout: float | None) -> None:
        self.url = urlsplit(check_type("url", url, str))
        if self.url.scheme not in ("http", "https") or not self.url.hostname:
            raise ValueError(f"url must look like http://127.0.0.1:8000, not {url!r}")
        if self.url.username is not None:
            raise ValueError("url must not contain credentials: pass them as token")
        self.timeout = timeout
        self.headers = {"Content-Type": "application/json"}
        if token is not None:
            if len(check_type("token", token, str).split()) != 1:
                raise ValueError("token must be non-empty and contain no whitespace")
            self.headers["Authorization"] = f"Bearer {token.strip()}"

    def get(self, path: str, **query: object) -> Any:
        return self._request_json(
            "GET", f"{path}?{urlencode(drop_none_values(query))}".rstrip("?"), None
        )

    def post(self, path: str, **fields: object) -> Any:
        return self._request_json(
            "POST", path, to_json("the request", drop_none_values(fields)).encode()
        )

    def delete(self, path: str) -> bool:
        return bool(self._request_json("DELETE", path, None)["deleted"])

    def _request_json(self, method: str, path: str, body: bytes | None) -> Any:
        for remaining_attempts in reversed(range(MAX_ATTEMPTS)):
            status, retry_after, reply = self._send_request(method, path, body)
            if status != SERVICE_UNAVAILABLE or not remaining_attempts:
                break
            time.sleep(
                min(int(retry_after), MAX_RETRY_DELAY_SECONDS) if retry_after.isdecimal() else 1
            )
        try:
            value = json.loads(reply)
            if status == 200:
                return value
            detail = str(value["detail"])
        except (ValueError, KeyError, TypeError):
            detail = f"the response is not from a gradebox server: {reply[:200]!r}"
        raise ERROR_BY_STATUS.get(status, ServerError)(status, detail)

    def _send_request(self, method: str, path: str, body: bytes | None) -> tuple[int, str, bytes]:
        connection_class = HTTPSConnection if self.url.scheme == "https" else HTTPConnection
        connection = connection_class(self.url.netloc, timeout=self.timeout)
        try:
            connection.request(method, self.url.path.rstrip("/") + path, body, self.headers)
            response = connection.getresponse()
            return response.status, response.getheader("Retry-After", ""), response.read()
        finally:
            connection.close()
