"""One HTTP request to a model server, with a deadline and a size limit."""

import time
from collections.abc import Mapping

import httpx2 as httpx

_MAX_REPLY_BYTES = 1_000_000


class ServerError(Exception):
    """The text names the address and what it did."""


class JsonEndpoint:
    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self.url = url
        # No proxy from the environment: the lab's pictures go where the user said, and only there.
        self._client = httpx.Client(headers=headers, trust_env=False)

    def post(self, request: object, timeout: float) -> bytes:
        deadline, body = time.monotonic() + timeout, b""
        try:
            with self._client.stream("POST", self.url, json=request, timeout=timeout) as response:
                for part in response.iter_bytes():
                    body += part
                    if time.monotonic() > deadline or len(body) > _MAX_REPLY_BYTES:
                        raise ServerError(f"{self.url} does not finish its answer")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServerError(f"{self.url} does not answer: {error!r}") from error
        if response.status_code != httpx.codes.OK:
            raise ServerError(f"{self.url} answered {response.status_code}: {body[:200]!r}")
        return body

    def close(self) -> None:
        self._client.close()
