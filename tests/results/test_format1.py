"""The serializer: what it reads, it writes again."""

import json

import pytest

from rle_cli.core.sections import EditedText, Section, TextSection
from rle_cli.results import format1
from tests.support import FIXTURES

RELEASED = sorted(FIXTURES.glob("format-1-audited/out/*/explanation.json"))


def stored_with(key):
    """A released record, with null for the keys that were added since."""
    return format1.to_json(parsed(next(record for path in RELEASED if (record := json.loads(path.read_bytes()))[key])))


def parsed(record):
    return format1.parse(json.dumps(record).encode())


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(entry) for key, entry in value.items() if entry is not None}
    if isinstance(value, list):
        return [without_nulls(entry) for entry in value]
    return value


def test_a_released_record_is_written_again_with_nothing_lost_or_made_up():
    assert len(RELEASED) > 10
    for path in RELEASED:
        explanation = format1.parse(path.read_bytes())
        stored, written = json.loads(path.read_bytes()), json.loads(format1.dump(explanation))
        assert [key for key in written if key in stored] == list(stored), path
        assert without_nulls(written) == without_nulls(stored), path
        assert (explanation.added, explanation.pairs.stored_cells) == ({}, None), path


@pytest.mark.parametrize("key", ["pairs", "interactions", "checks", "regions", "answer", "target", "geometry", "model"])
def test_unknown_keys_are_kept_wherever_they_stand(key):
    record = stored_with(key) | {"later": {"a": [1, None]}, "empty": None}
    inner = record[key][0] if isinstance(record[key], list) else record[key]
    if isinstance(inner, dict):
        inner["later"] = [1.5, "x"]
    assert format1.to_json(parsed(record)) == record


def test_a_key_is_kept_although_its_section_is_absent():
    record = stored_with("values") | {"model_tokens": 7}
    assert parsed(record).answer is None
    assert format1.to_json(parsed(record)) == record


def test_each_kind_of_result_has_its_own_sections_and_no_other():
    def sections(key):
        explanation = parsed(stored_with(key))
        return {name for name in ("text", "row", "regions", "answer") if getattr(explanation, name)}

    assert [sections(key) for key in ("values", "regions", "answer")] == [{"row"}, {"regions"}, {"text", "answer"}]
    record = stored_with("directed")
    explanation = parsed(record)
    assert explanation.section(TextSection).text == record["text"]
    assert [matrix.kind for matrix in explanation.pairs.matrices] == ["adjacent", "directed", "together"]
    assert [check.edited for check in explanation.checks] == [
        EditedText(text=check["text"], field_texts=check["field_texts"]) for check in record["checks"]
    ]


def test_a_plugins_section_is_read_back_and_cannot_take_a_key_of_the_format():
    class Box(Section):
        key = "box"

        corners: tuple[int, int]

    class Clashing(Section):
        key = "seed"

    plain = parsed(stored_with("values"))
    boxed = plain.with_sections([Box(corners=(3, 4))])
    assert plain.section(Box) is None
    assert format1.parse(format1.dump(boxed)).section(Box).corners == (3, 4)
    with pytest.raises(TypeError, match="seed"):
        format1.dump(plain.with_sections([Clashing()]))
