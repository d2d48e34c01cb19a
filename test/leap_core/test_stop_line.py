import uuid

import pytest

from leap_core.failures import InputError
from leap_core.stop_line import StopLine, pull


def test_only_the_arm_of_this_domain_and_namespace_hears_a_pull(monkeypatch):
    name = f"lab_{uuid.uuid4().hex}"
    monkeypatch.setenv("ROS_DOMAIN_ID", "0")
    line = StopLine(f"/{name}")
    assert not pull(f"{name}2")
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    assert not pull(name)
    assert not line.was_pulled()
    monkeypatch.delenv("ROS_DOMAIN_ID")
    assert [pull(name), pull(f"/{name}/")] == [True, True]
    assert [line.was_pulled(), line.was_pulled()] == [True, False]
    with pytest.raises(InputError, match="already runs"):
        StopLine(f"/{name}")
