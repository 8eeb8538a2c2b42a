"""The report does not show an audit as current once the results under it have changed."""

import json
import re
from pathlib import Path

import pytest

from rle_cli.presentation.report.page import build_report
from tests.support import write_reviews


def shown():
    page, unreadable = build_report(Path("rle-out"))
    assert unreadable == []
    index = json.loads(re.search(r'id="index"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    return index["audit"], sum(card.get("wrong", False) for card in index["cards"])


@pytest.mark.parametrize("has_digests", [True, False])
def test_a_result_replaced_in_its_own_folder_outdates_the_audit(rle, has_digests):
    rle("audit", *write_reviews(), "--rows", "1-12", "--permutations", 40, "--no-pictures")
    path = Path("rle-out/audit/audit.json")
    stored = json.loads(path.read_text())
    if not has_digests:
        later = ("result_digests", "gates", "passed", "failed_inputs")
        path.write_text(json.dumps({key: value for key, value in stored.items() if key not in later}))
    audit, mistakes = shown()
    assert (audit["outdated"], mistakes) == (None, 2)

    for folder in stored["results"].values():
        path = Path("rle-out", folder, "explanation.json")
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"prediction": record["prediction"] / 2}))
    audit, mistakes = shown()
    assert ("run rle audit again" in audit["outdated"], audit["confusion"], mistakes) == (True, None, 0)
    assert audit["findings"] != []


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("fault", [("--model", "missing.py:predict"), ("--max-flip-rate", 5), ()])
def test_a_rerun_that_does_not_finish_leaves_the_findings_and_no_verdict(rle, monkeypatch, fault):
    given = (*write_reviews(), "--rows", "1-12", "--permutations", 10, "--no-pictures", "--fail-on", "absent")
    folder = Path("rle-out/audit")
    assert rle("audit", *given).status == 0
    finished = {path.name: path.read_bytes() for path in folder.iterdir()}

    with monkeypatch.context() as patched:
        patched.setattr("rle_cli.audit.auditor.Auditor.audit", interrupt)
        assert rle("audit", *given, *fault).status == (2 if fault else 130)
    stored = json.loads((folder / "audit.json").read_text())
    assert (stored["passed"], stored["superseded"], stored["gates"]) == (False, True, [])
    assert stored["earlier_gates"] == json.loads(finished["audit.json"])["gates"]
    summary = (folder / "summary.md").read_text()
    assert (summary.startswith("# No verdict"), "passed" in summary, "absent" in summary) == (True, False, True)
    assert (folder / "findings.json").read_bytes() == finished["findings.json"]
    assert not Path("rle-out/report.html").exists()
    audit, _ = shown()
    assert ("did not finish" in audit["outdated"], audit["gates"]) == (True, [])

    assert rle("audit", *given).status == 0
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == finished
