"""One HTTP request to a model server, with a deadline and a size limit."""

import asyncio
from collections.abc import Mapping
from contextlib import closing

import httpx2 as httpx
from pydantic import AnyHttpUrl, ValidationError

from leap_core.failures import InputError
from leap_core.provenance import without_credentials

_MAX_REPLY_BYTES = 1_000_000


class ServerError(Exception):
    """A model gave no usable answer. The text names the model or its address, and what it did."""


class JsonEndpoint:
    """Keeps no connection, so any thread may post."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self.url = without_credentials(url)  # for messages
        try:
            AnyHttpUrl(url)
        except ValidationError as error:
            raise InputError(f"{self.url!r} is no address like http://localhost:8000/v1") from error
        self._address = url
        self._headers = headers
        self._certificates = httpx.create_ssl_context(trust_env=False)

    def post(self, request: object, timeout: float) -> bytes:
        """The reply's body. `timeout` covers everything from the name look-up to the last byte."""
        # A socket's own timeout starts again with each byte, so a trickle would outlast it.
        # `asyncio.run` would wait for a stuck name look-up.
        with closing(asyncio.new_event_loop()) as loop:
            try:
                return loop.run_until_complete(asyncio.wait_for(self._exchange(request), timeout))
            except asyncio.TimeoutError as error:
                raise ServerError(f"{self.url} does not answer within {timeout:.3g} s") from error
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise ServerError(f"{self.url} does not answer: {error!r}") from error
            finally:
                loop.run_until_complete(loop.shutdown_asyncgens())

    async def _exchange(self, request: object) -> bytes:
        body = bytearray()
        # No proxy from the environment: the lab's pictures go where the user said, and only there.
        client = httpx.AsyncClient(
            headers=self._headers, verify=self._certificates, trust_env=False, timeout=None
        )
        async with client, client.stream("POST", self._address, json=request) as response:
            async for part in response.aiter_bytes():
                body += part
                if len(body) > _MAX_REPLY_BYTES:
                    raise ServerError(f"{self.url} sends more than {_MAX_REPLY_BYTES:,} bytes")
        if response.status_code != httpx.codes.OK:
            raise ServerError(f"{self.url} answered {response.status_code}: {bytes(body[:200])!r}")
        return bytes(body)
