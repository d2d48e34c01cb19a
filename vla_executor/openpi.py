"""openpi's websocket protocol, both ends. LeRobot's environment imports this file too."""

import contextlib
import re
import socket
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.client import ClientConnection, connect
from websockets.sync.server import Server, ServerConnection, serve

from leap_core.provenance import without_credentials

MAX_MESSAGE = 32 * 2**20  # bytes
_NUMBERS = re.compile(r"[<>|=]?[biuf]\d+")  # the only arrays that cross the wire: never objects


class LinkError(Exception):
    """A server gave no usable answer. The text continues "The policy …"."""


def pack(message: Mapping[str, Any]) -> bytes:
    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        data, dtype = value.tobytes(), value.dtype.str
        return {b"__ndarray__": True, b"data": data, b"dtype": dtype, b"shape": value.shape}

    return bytes(msgpack.packb(message, default=encode))


def unpack(data: bytes) -> Any:
    def decode(value: dict[Any, Any]) -> Any:
        if b"__ndarray__" in value:
            return to_array(value[b"data"], value[b"dtype"], value[b"shape"])
        return value[b"data"] if b"__npgeneric__" in value else value

    return msgpack.unpackb(data, object_hook=decode)


def to_array(data: bytes, dtype: str, shape: list[int]) -> Any:
    if not _NUMBERS.fullmatch(dtype):
        raise ValueError(f"an array of {dtype} holds no numbers")
    return np.frombuffer(data, dtype).reshape(shape).copy()


class OpenpiClient:
    """Connects when it has to, so a restarted server is usable at once."""

    def __init__(self, url: str) -> None:
        self._address, self._url = url, without_credentials(url)  # the second is for messages
        self._stack = contextlib.ExitStack()
        self._socket: ClientConnection | None = None

    def open(self, timeout: float) -> Mapping[str, Any]:
        """Start afresh, and return the server's metadata."""
        self.close()
        with self._failures(timeout):
            # No pings: openpi's server cannot answer one while it compiles.
            link = connect(
                self._address,
                compression=None,
                proxy=None,
                open_timeout=timeout,
                ping_interval=None,
                close_timeout=0.1,
                max_size=MAX_MESSAGE,
            )
            self._socket = self._stack.enter_context(link)
            return dict(self._receive(self._socket, timeout))

    def infer(self, request: Mapping[str, Any], timeout: float) -> Any:
        if self._socket is None:
            self.open(timeout)
        assert self._socket is not None
        with self._failures(timeout), _unblocked(self._socket, timeout):
            self._socket.send(pack(request))
            return self._receive(self._socket, timeout)["actions"]

    def close(self) -> None:
        self._stack.close()
        self._socket = None

    def _receive(self, link: ClientConnection, timeout: float) -> Any:
        reply = link.recv(timeout)
        if isinstance(reply, str):
            raise LinkError(f"server at {self._url} failed: {reply.strip()[-300:]}")
        return unpack(reply)

    @contextlib.contextmanager
    def _failures(self, timeout: float) -> Iterator[None]:
        """Replies carry no ids, so after any failure a late one would answer the wrong question."""
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self.close)
            try:
                yield
            except TimeoutError as error:
                raise LinkError(f"server at {self._url} was silent for {timeout:g} s") from error
            except (OSError, WebSocketException) as error:
                raise LinkError(f"server at {self._url} cannot be reached: {error}") from error
            except (ValueError, TypeError, LookupError) as error:
                raise LinkError(f"server at {self._url} sent no actions: {error!r}") from error
            cleanup.pop_all()


@contextlib.contextmanager
def _unblocked(link: ClientConnection, timeout: float) -> Iterator[None]:
    """`send` has no deadline, and waits for ever on a frozen server once the buffers are full."""
    deadline = time.monotonic() + timeout
    alarm = threading.Timer(timeout + 0.1, link.socket.shutdown, [socket.SHUT_RDWR])
    alarm.start()
    try:
        yield
    except ConnectionClosed as error:
        if time.monotonic() > deadline:  # by our own alarm
            raise TimeoutError from error
        raise
    finally:
        alarm.cancel()


def make_server(
    infer: Callable[[Mapping[str, Any]], Any], metadata: Mapping[str, Any], host: str, port: int
) -> Server:
    def handle(link: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            link.send(pack(metadata))
            for message in link:
                try:
                    reply = pack({"actions": infer(unpack(message))})  # type: ignore[arg-type]
                except Exception as error:  # noqa: BLE001
                    link.send("".join(traceback.format_exception_only(error)))
                    link.close(CloseCode.INTERNAL_ERROR)
                    return
                link.send(reply)

    def health(link: ServerConnection, request: Request) -> Response | None:
        return link.respond(HTTPStatus.OK, "OK\n") if request.path == "/healthz" else None

    # A client with an Origin header is a web page, which has no business here.
    return serve(
        handle,
        host,
        port,
        origins=[None],
        compression=None,
        max_size=MAX_MESSAGE,
        process_request=health,
    )
