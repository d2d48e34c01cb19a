"""A policy is a model, here or behind a server, and the contract that says what it means."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, Field, ValidationError

from leap_core.canonical import Canonical, blank_canonical
from leap_core.contract import Contract, policy_failure, read_contract
from leap_core.failures import InputError
from leap_core.files import Strict, describe
from leap_core.weights import load_weights
from vla_executor.act import ActClient
from vla_executor.actions import Actions, anchor_of, decode, fade, no_actions, read_actions
from vla_executor.image_policy import ImageHeader, ImagePolicy
from vla_executor.openpi import LinkError, OpenpiClient
from vla_executor.point_policy import SHIPPED_POLICY, PointPolicy
from vla_executor.requests import make_request


class Model(Protocol):
    def open(self, timeout: float) -> Mapping[str, Any]:
        """Connect, and return what the model says about itself."""

    def infer(self, request: Mapping[str, Any], timeout: float) -> Any:
        """Rows of seven numbers."""

    def close(self) -> None: ...


class PolicySettings(Strict):
    policy: str = Field(
        default="", description="A server's ws:// or http:// address, or a file; empty: the shipped"
    )
    contract: str = Field(
        default="", description="For a server: a file, or a name in config/contracts"
    )
    policy_timeout: float = Field(default=1.2, gt=0, le=60, description="For each answer, s")
    warm_up_timeout: float = Field(
        default=60.0, gt=0, le=3600, description="For the trial answer before each task, s"
    )
    injected_delay: float = Field(
        default=0.0, ge=0, le=10, description="Added to each answer, to try a slow model, s"
    )


class Policy:
    def __init__(self, settings: PolicySettings) -> None:
        self._settings = settings
        self._declared = read_contract(settings.contract) if settings.contract else None
        self.remote = "://" in settings.policy
        self._model: Model
        known = self._declared
        if self.remote:
            self._model = _client(settings.policy, self._declared)
        else:
            self._model = ours = load_model(Path(settings.policy) if settings.policy else None)
            known = ours.contract
        # A server that is to state its own contract may turn out to want them.
        self.may_take_pictures = known is None or known.takes_pictures
        self.contract: Contract
        self.seconds = 0.0  # that the last answer took

    def prepare(self) -> None:
        """Settle the contract and try the model, so that no first answer is slow or wrong."""
        timeout = self._settings.warm_up_timeout
        with _link_failures():
            stated = self._model.open(min(timeout, 5.0)).get("contract")
        try:
            contract = Contract.model_validate(stated) if stated else self._declared
        except ValidationError as error:
            raise policy_failure(
                f"states a contract that we cannot read: {describe(error)}"
            ) from error
        if contract is None:
            raise policy_failure("states no contract, so the parameter `contract` must name one")
        if differing := [k for k, v in self._declared or () if v != getattr(contract, k)]:
            raise policy_failure(f"and the parameter `contract` differ in {', '.join(differing)}")
        self.contract = contract
        for patience in (timeout, self._settings.policy_timeout):
            self.act(blank_canonical(), no_actions(contract), 0, patience)

    def act(
        self, seen: Canonical, planned: Actions, committed: int, timeout: float | None = None
    ) -> Actions:
        """What follows the first `committed` of `planned`, which run while the model thinks."""
        contract, kept = self.contract, planned[:committed]
        request, started = make_request(contract, seen, kept), time.monotonic()
        time.sleep(self._settings.injected_delay)
        with _link_failures():
            reply = self._model.infer(request, timeout or self._settings.policy_timeout)
        self.seconds = time.monotonic() - started
        rows, anchor = read_actions(reply), anchor_of(contract, seen.arm, kept)
        # Only ours continue from the committed actions. Others answer for the picture's moment.
        skipped = 0 if contract.continues else min(len(kept), len(rows) - 1)
        return fade(planned[committed:], decode(contract, rows[skipped:], anchor), contract.rate)

    def close(self) -> None:
        self._model.close()


def _client(url: str, contract: Contract | None) -> Model:
    act = contract is not None and contract.protocol == "act"
    schemes = ("http://", "https://") if act else ("ws://", "wss://")
    if not url.startswith(schemes):
        case = "with this `contract`" if contract else "without a `contract`"
        raise InputError(f"{case}, `policy` must begin with {schemes[0]}")
    return ActClient(url) if act else OpenpiClient(url)


class _Stamp(BaseModel):
    format: str = "leap_ros policy"


def load_model(path: Path | None = None) -> PointPolicy | ImagePolicy:
    """Whichever of our policies the file holds; by default, the shipped one."""
    path = path or SHIPPED_POLICY
    images = load_weights(path, _Stamp)[1].format == ImageHeader.model_fields["format"].default
    return ImagePolicy(path) if images else PointPolicy(path)


@contextmanager
def _link_failures() -> Iterator[None]:
    try:
        yield
    except LinkError as error:
        raise policy_failure(str(error)) from error
