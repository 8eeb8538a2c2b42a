from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import rle_cli
from rle_cli.errors import InputError, UsageError
from tests import toys
from tests.support import DISTILBERT, TOYS, bright_corner, toy


def test_explain_returns_the_commands_record_and_writes_only_when_asked(rle):
    found = rle_cli.explain("it was not bad", model=f"{TOYS}:sentiment")
    assert (found.dir, list(Path().iterdir())) == (None, [])
    record = rle("explain", "--text", "it was not bad", *toy("sentiment"), "--json").record
    assert rle_cli.load(record.pop("dir")) == found
    assert found.to_dict() == record


def test_a_path_an_image_and_an_array_agree():
    Image.fromarray(bright_corner()).save("a.png")
    options = {"permutations": 50, "grid": 2, "image_size": 56}
    first, *others = (
        rle_cli.explain(given, toys.corner, **options).attributions
        for given in ("a.png", Path("a.png"), Image.open("a.png"), bright_corner())
    )
    assert others == [first] * 3


def test_a_live_function_never_reuses_or_replaces_a_stored_result():
    first, second = (
        rle_cli.explain("a b", lambda texts, k=k: [k * len(text) for text in texts], out="runs") for k in (1, 2)
    )
    assert [rle_cli.load(found.dir).prediction for found in (first, second)] == [3, 6]


def test_mistakes_are_named():
    with pytest.raises(UsageError, match="Did you mean 'permutations'"):
        rle_cli.explain("a b", toys.sentiment, permutation=5)
    with pytest.raises(InputError, match=r"photo\.jpg: no such file"):
        rle_cli.explain("photo.jpg", toys.corner)


def test_an_explainer_loads_once_and_keeps_the_order_of_a_list():
    Path("m.py").write_text("open('loads', 'a').write('x')\ndef f(texts): return [len(text) for text in texts]")
    Path("t.txt").write_text("from a file")
    explainer = rle_cli.Explainer("m.py:f", permutations=30)
    with pytest.warns(UserWarning, match="could not explain 2 inputs"):
        run = explainer.explain(["b b", "t.txt", " ", 3, "b b"])
    assert ([one.prediction for one in run], len(run.failures), len(run[1:])) == ([3, 11, 3], 2, 2)
    assert [one.input for one in explainer.explain(pd.Series(["x y", "z"]))] == ["x y", "z"]
    assert (Path("loads").read_text(), Path("rle-out").exists()) == ("x", False)
    with pytest.raises(InputError, match="no text"):
        explainer.explain([" "])


def test_a_frame_gives_texts_or_rows_and_a_folder_its_pictures():
    frame = pd.DataFrame({"key": [7, 8], "text": ["so good", "bad"], "y": [1.0, None]})
    run = rle_cli.Explainer(toys.sentiment, column="text", id_column="key", label_column="y").explain(frame)
    assert [(one.id, one.label, one.parts) for one in run] == [("7", "1", ["so", "good"]), ("8", None, ["bad"])]
    assert run[0].to_frame()["attribution"].tolist() == pytest.approx([0, 2])
    rows = rle_cli.Explainer(toys.linear).explain(pd.DataFrame({"a": [1, 3], "b": [0, 2]})).to_frame()
    assert rows["attribution"].tolist() == pytest.approx([-2, 1, 2, -1])
    Path("photos").mkdir()
    pictures = np.stack([bright_corner(seed=seed) for seed in range(2)])
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(f"photos/{number}.png")
    explainer = rle_cli.Explainer(toys.corner, permutations=30, grid=2, image_size=56, out="runs", pictures=False)
    from_folder, from_array = explainer.explain("photos"), explainer.explain(pictures)
    assert [one.attributions for one in from_folder] == [one.attributions for one in from_array]
    assert [one.input for one in rle_cli.load_run("runs")] == ["image#1", "image#2", "photos/0.png", "photos/1.png"]


def test_a_figure_is_matplotlibs_and_can_be_saved():
    found = rle_cli.explain("it was not bad $x^$", toys.sentiment, permutations=100)
    for figure in (found.figure(), found.figure("relations")):
        assert isinstance(figure, Figure)
        figure.savefig("a.png")


@pytest.mark.slow
def test_a_pipeline_is_explained_as_it_answers():
    from transformers import pipeline

    for options in ({}, {"function_to_apply": "sigmoid"}):
        classifier = pipeline("text-classification", DISTILBERT, device="cpu", **options)
        (found,), (own,) = (
            rle_cli.Explainer(classifier, permutations=12).explain(["it is a film"]),
            classifier("it is a film"),
        )
        assert (found.target.label, found.prediction) == (own["label"], pytest.approx(own["score"], abs=1e-5))
    with pytest.raises(UsageError, match="cannot see into a FeatureExtractionPipeline"):
        rle_cli.explain("a b", pipeline("feature-extraction", classifier.model, tokenizer=classifier.tokenizer))
