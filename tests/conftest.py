import os

import pytest
from hypothesis import settings

# Before anything imports Prefect or a peer.
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ["DO_NOT_TRACK"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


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
