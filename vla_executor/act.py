"""The `/act` protocol of OpenVLA's and OpenVLA-OFT's servers: JSON with base64 arrays."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from leap_core.web import JsonEndpoint, ServerError
from vla_executor.openpi import LinkError, to_array


class ActClient:
    def __init__(self, url: str) -> None:
        self._endpoint = JsonEndpoint(url.rstrip("/").removesuffix("/act") + "/act")

    def open(self, timeout: float) -> Mapping[str, Any]:
        """These servers keep no connection and tell nothing about themselves."""
        return {}

    def infer(self, request: Mapping[str, Any], timeout: float) -> Any:
        try:
            body = self._endpoint.post({key: _encode(v) for key, v in request.items()}, timeout)
            reply = json.loads(body, object_hook=_decode)
        except ServerError as error:
            raise LinkError(f"server at {error}") from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise LinkError(f"server at {self._endpoint.url} sent no actions: {error!r}") from error
        if isinstance(reply, str):  # they answer "error" with status 200
            raise LinkError(f'server at {self._endpoint.url} said "{reply[:80]}"; its log has why')
        return reply

    def close(self) -> None:
        """There is no connection to close."""


def _encode(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    data = base64.b64encode(value.tobytes()).decode()
    return {"__numpy__": data, "dtype": value.dtype.str, "shape": value.shape}


def _decode(value: dict[str, Any]) -> Any:
    if "__numpy__" not in value:
        return value
    return to_array(base64.b64decode(value["__numpy__"]), value["dtype"], value["shape"])
