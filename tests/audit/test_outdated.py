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
