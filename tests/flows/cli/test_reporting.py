from decision_tasks.archive.checksums import hash_run_files, sealed_hashes
from tests.small_audit import run_directly, write_audit


def test_a_new_copy_shows_the_sign_offs_and_the_signed_files_stay(tmp_path, command):
    run = run_directly(write_audit(tmp_path), tmp_path / "audits")
    copy = tmp_path / f"pumps-{run.run_id}.html"
    assert command("report", run.folder)[:2] == (0, f"Report: {copy.name}\n")
    link = f' <a id="to-index" href="../../index.html" data-run="{run.run_id}">All models</a>'
    assert copy.read_bytes() == run.report.read_bytes().replace(link.encode(), b"")

    command("approve", run.folder, "--by", "reviewer-a")
    command("report", run.folder)
    assert "reviewer-a" in copy.read_text(encoding="utf-8")

    for place in (run.report, run.folder / "audit.json", run.folder / "copy.html", tmp_path / "absent" / "copy.html"):
        assert command("report", run.folder, "-o", place).status == 2
    assert hash_run_files(run.folder) == sealed_hashes(run.folder)
    assert "not a run" in command("report", tmp_path).err
