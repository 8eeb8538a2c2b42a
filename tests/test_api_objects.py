"""Result, Run and Audit as a notebook meets them, options for one call, and arrays as pictures."""

import copy
import inspect
import pickle
import pydoc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rle_cli
from rle_cli.errors import InputError, UsageError
from rle_cli.results.format1 import Record
from tests import toys
from tests.support import FIXTURES, bright_corner, write_reviews

SMALL_PICTURE = {"permutations": 30, "grid": 2, "image_size": 56}
COUNTING_MODEL = """
open("loads", "a").write("x")
def f(texts): return [[len(text), 2 * text.count("a")] for text in texts]
"""


def help_of(thing):
    return " ".join(pydoc.render_doc(thing, renderer=pydoc.plaintext).replace("|", " ").split())


def public_names(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


@pytest.fixture(scope="module")
def result():
    return rle_cli.explain("it was not bad", toys.sentiment)


def test_dir_and_help_show_every_key_and_nothing_of_pydantic(result):
    assert public_names(rle_cli) == {"Audit", "Explainer", "Result", "Run", "explain", "load", "load_run"}
    assert isinstance(result, rle_cli.Result)
    own = {"dir", "heatmap", "region_map", "to_dict", "to_frame", "figure"}
    assert public_names(result) == {*Record.model_fields, *own}
    for kind in (rle_cli.Result, rle_cli.Audit):
        assert [name for name in public_names(kind) if not getattr(kind, name).__doc__] == []
        assert "pydantic" not in help_of(kind)
    assert "attributions Each part's effect on `output`" in help_of(result)


def test_a_typo_is_answered_with_the_name_and_a_result_stays_as_it_is(result):
    with pytest.raises(AttributeError, match=r"Result has no attribute 'heat_map'\. Did you mean 'heatmap'"):
        _ = result.heat_map
    with pytest.raises(AttributeError):
        result.prediction = 0
    assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
    assert repr(result).startswith("<Result of 'it was not bad' by rle: positive, probability 0.")


def test_the_signatures_and_the_help_show_the_options():
    assert inspect.signature(rle_cli.Explainer).parameters["grid"].default == 7
    for function in (rle_cli.Explainer, rle_cli.explain, rle_cli.Explainer().explain):
        names = inspect.signature(function).parameters
        assert ("target" in names, "config" in names, "shard" in names) == (True, True, False)
    for function in (rle_cli.Explainer, rle_cli.explain):
        assert "permutations: The budget" in help_of(function)


def test_frames_hold_the_interactions_and_the_checks(result):
    interactions = result.to_frame("interactions")
    assert interactions["value"].tolist() == [one.value for one in result.interactions]
    assert interactions.loc[0, ["names", "members", "input"]].tolist() == [("not", "bad"), (2, 3), "it was not bad"]
    checks = result.to_frame("checks")
    assert len(checks) == 2
    assert checks[["edit", "text", "prediction"]].values.tolist() == [
        [check.edit, check.text, check.prediction] for check in result.checks
    ]
    with pytest.raises(UsageError, match="Did you mean 'regions'"):
        result.to_frame("region")


def test_a_runs_frames_hold_every_results_rows(result):
    run = rle_cli.load_run(FIXTURES / "format-1-audited/out")
    regions = run.to_frame("regions")
    stored = [[one.dir.name, region.name, region.effect] for one in run for region in one.regions or []]
    assert stored
    assert regions[["folder", "name", "effect"]].values.tolist() == stored
    assert result.to_frame("regions").dtypes.equals(regions.dtypes)
    checks = run.to_frame("checks")
    assert len(checks) == sum(len(one.checks) for one in run)
    assert {name for names in checks[checks["of"] == "regions"]["names"] for name in names} <= set(regions["name"])


def test_an_option_holds_for_one_call_and_only_a_models_option_loads_it_again():
    Path("m.py").write_text(COUNTING_MODEL)
    explainer = rle_cli.Explainer("m.py:f", permutations=30, scores="raw")
    predictions = [explainer.explain("a b c", **options)[0].prediction for options in ({}, {"target": 1}, {})]
    assert predictions == [5, 2, 5]
    (stored,) = explainer.explain("a b c", method="ime", seed=3, out="runs", pictures=False)
    assert (stored.method, stored.seed, stored.dir.parent) == ("ime", 3, Path("runs"))
    assert explainer.explain("a b c")[0].dir is None
    with pytest.raises(UsageError, match="--answer goes with a language model"):
        explainer.explain("a b c", answer="yes")
    with pytest.raises(UsageError, match="Did you mean 'target'"):
        explainer.explain("a b c", targt=1)
    assert Path("loads").read_text() == "x"
    assert explainer.explain("a b c", labels="long,many")[0].target.label == "long"
    assert explainer.explain("a b c")[0].target.label == "0"
    assert explainer.explain("a b c", model=lambda texts: [7.0] * len(texts))[0].prediction == 7
    assert explainer.explain("a b c")[0].prediction == 5
    assert repr(explainer) == "Explainer(permutations=30, scores='raw', model='m.py:f')"


def test_an_audit_takes_options_and_shows_its_keys():
    frame = pd.read_csv(write_reviews()[0])
    explainer = rle_cli.Explainer(toys.with_shortcut, permutations=60)
    audit = explainer.audit(frame, column="text", fail_on="zorblax")
    assert isinstance(audit, rle_cli.Audit)
    assert (audit.passed, audit.findings[0].name) == (False, "zorblax")
    assert audit.to_dict()["findings"][0]["class"] == audit.findings[0].class_
    assert repr(audit).startswith("<Audit of 'with_shortcut' on 40 inputs: ")


def test_float_arrays_and_tensors_are_the_same_picture():
    import torch

    picture = bright_corner()
    picture[..., 1] //= 2
    planes = torch.tensor(picture).permute(2, 0, 1)
    explainer = rle_cli.Explainer(toys.corner, **SMALL_PICTURE)
    floats = (planes / 255).requires_grad_()
    forms = [picture, picture / 255, planes, planes.numpy(), floats, floats.half(), torch.tensor(picture), floats[None]]
    run = explainer.explain(forms)
    assert len(run) == len(forms)
    for one in run:
        assert (one.input_sha256, one.attributions) == (run[0].input_sha256, run[0].attributions)
    batch = explainer.explain(torch.stack([floats, floats.flip(2)]))
    assert [one.input_sha256 == run[0].input_sha256 for one in batch] == [True, False]
    grey, one_plane = explainer.explain([picture[..., 0], floats[:1]])
    assert grey.input_sha256 == one_plane.input_sha256


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        ((bright_corner() / 255 - 0.45) / 0.22, "If it is normalised, give it as it was before"),
        (bright_corner().astype(float), "divide it by 255"),
        (bright_corner().astype(np.int64), "this is int64"),
        (np.full((8, 8, 3), np.nan), "NaN"),
        (np.full((1, 5), 0.5), "pass a table row as a DataFrame"),
        (np.zeros((8, 8, 8), np.uint8), r"this is \(8, 8, 8\)"),
        (np.zeros((0, 8, 3), np.uint8), r"this is \(0, 8, 3\)"),
        (np.zeros((2, 8, 8, 3), np.uint8), "holds 2 pictures"),
    ],
)
def test_an_array_that_is_no_picture_is_refused_with_the_cause(array, cause):
    with pytest.raises(InputError, match=cause):
        rle_cli.explain(array, toys.corner, **SMALL_PICTURE)
