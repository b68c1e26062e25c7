import os

import pytest
from hypothesis import settings

from decision_flows.imports import quick_imports

ON_THE_SHARED_SERVER = {f"tests/flows/test_{name}.py" for name in ("audit", "cluster", "sharing", "upkeep")}

# Before anything imports Prefect or a peer.
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ["DO_NOT_TRACK"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads spin, and take the other worker's core

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector from walking all that was imported, again and again."""
    with quick_imports():
        return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Each worker would boot a Prefect server of its own, so one worker gets all the files that share it."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            file = super()._split_scope(nodeid)
            return "prefect" if file in ON_THE_SHARED_SERVER else file

    return Scheduling(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_collection_modifyitems(items):
    """Start the files with slow tests first, so that no worker is left with one while the other idles."""
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


def _without_skip(report):
    """CI installs every outside program, so a skip there means that something went untested."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("DECISION_AUDIT_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"DECISION_AUDIT_NO_SKIPS=1 allows no skip. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _without_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _without_skip((yield))
