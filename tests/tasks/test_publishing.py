import re
from urllib.parse import quote

import fsspec
import pandas as pd
import pytest

from decision_lib import InputError, Record
from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.publishing import publish
from tests.servers import s3  # noqa: F401
from tests.small_audit import left_in, run_directly, write_audit


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Three runs in one archive: two of a model with a small group, and one of another model."""
    folder = tmp_path_factory.mktemp("audits")
    spec = write_audit(folder, report={"min_group_rows": 10})
    rows = pd.read_csv(folder / "test" / "00.csv")
    rows.loc[:2, "site"] = "Tinyville"
    rows.to_csv(folder / "test" / "00.csv", index=False)
    other = write_audit(folder / "other", name="다른-모델")
    return [run_directly(path, folder / "out") for path in (spec, spec, other)]


@pytest.fixture(params=["folder", "memory", pytest.param("s3", marks=pytest.mark.slow)])
def url(request, tmp_path):
    if request.param == "s3":
        return f"{request.getfixturevalue('s3')}/{tmp_path.name}"
    return str(tmp_path / "site") if request.param == "folder" else f"memory://{tmp_path.name}"


def published(url):
    files, root = fsspec.url_to_fs(url)
    return {path.removeprefix(f"{root}/"): files.cat_file(path).decode() for path in files.find(root)}


def test_only_the_report_and_the_redacted_record_go_out_and_the_index_links_to_those(runs, url):
    _, run, other = runs
    publish(run, url)
    publish(other, url)
    files = published(url)
    reports = {f"pumps/{run.run_id}/report.html", f"다른-모델/{other.run_id}/report.html"}

    assert set(files) == {"index.html", *reports, *(name.replace("report.html", "audit.json") for name in reports)}
    assert set(re.findall(r'<a href="([^"]+)"', files["index.html"])) == set(map(quote, reports))
    assert "Tinyville" in run.record().to_json() and "Tinyville" not in "".join(files.values())
    assert Record.from_json(files[f"pumps/{run.run_id}/audit.json"], url).redaction.min_group_rows == 10
    if url.startswith("s3"):
        assert fsspec.filesystem("s3").info(f"{url}/index.html", refresh=True)["ContentType"].startswith("text/html")


def test_a_publication_that_was_cut_short_is_not_listed(runs, tmp_path):
    first, second, _ = runs
    (tmp_path / "pumps" / first.run_id / "audit.json").mkdir(parents=True)
    with pytest.raises(DeliveryError, match="Could not publish"):
        publish(first, str(tmp_path))
    publish(second, str(tmp_path))

    assert first.run_id not in (tmp_path / "index.html").read_text()


def test_an_archive_is_refused_as_a_destination(runs, tmp_path):
    out = runs[0].folder.parents[1]
    another = run_directly(write_audit(tmp_path), tmp_path / "out").folder.parents[1]
    before = runs[0].record(), left_in(another)
    for place in (out, f"file://{out}", runs[0].folder, another):
        with pytest.raises(InputError, match="where runs are kept"):
            publish(runs[0], str(place))
    assert (runs[0].record(), left_in(another)) == before


def test_an_unknown_protocol_is_named(runs):
    with pytest.raises(InputError, match="nosuch"):
        publish(runs[0], "nosuch://audits")
