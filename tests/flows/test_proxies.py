import os

import pytest

from decision_flows.server.proxies import bypass_proxy_for_loopback

PROXY = {"https_proxy": "http://proxy.example.org:3128"}
LOOPBACK = "127.0.0.1,localhost,::1"


@pytest.mark.parametrize(
    ("before", "lower", "upper"),
    [
        (PROXY, LOOPBACK, LOOPBACK),
        (PROXY | {"NO_PROXY": "a.test, .b.test"}, f"a.test,.b.test,{LOOPBACK}", f"a.test,.b.test,{LOOPBACK}"),
        (PROXY | {"no_proxy": "a.test"}, f"a.test,{LOOPBACK}", f"a.test,{LOOPBACK}"),
        (PROXY | {"no_proxy": "a.test", "NO_PROXY": "b.test"}, f"a.test,{LOOPBACK}", f"b.test,{LOOPBACK}"),
        (PROXY | {"NO_PROXY": "*"}, "*", "*"),
        ({"NO_PROXY": "a.test"}, None, "a.test"),
    ],
)
def test_loopback_joins_the_user_s_exceptions_and_the_proxy_stays(monkeypatch, before, lower, upper):
    monkeypatch.setattr(os, "environ", environment := dict(before))
    bypass_proxy_for_loopback()
    bypass_proxy_for_loopback()
    assert (environment.get("no_proxy"), environment.get("NO_PROXY")) == (lower, upper)
    assert environment.get("https_proxy") == before.get("https_proxy")
