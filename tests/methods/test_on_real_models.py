import numpy as np
import pytest

import rle_cli
from benchmarks.calibration import spread_over_error
from tests.support import CAT

pytestmark = [pytest.mark.slow, pytest.mark.thorough]


@pytest.mark.parametrize("seed", range(3))
def test_the_papers_figure_5(seed):
    found = rle_cli.explain(
        "I do not like their customer support", method="rle-paper", permutations=2000, target="POSITIVE", seed=seed
    )
    assert found.parts[np.argmin(found.attributions)] == "not"
    most_negative = [
        tuple(found.parts[part] for part in pair.parts) for pair in sorted(found.pairs, key=lambda pair: pair.value)[:4]
    ]
    assert {("not", "support"), ("do", "not")} <= set(most_negative)


def test_not_bad_is_the_strongest_pair_of_both_kinds():
    found = rle_cli.explain("The movie was not bad at all")
    assert found.target.label == "POSITIVE"
    assert [(one.members, one.kind, one.value > 0) for one in found.interactions[:2]] == [
        ([3, 4], "together", True),
        ([3, 4], "adjacent", True),
    ]


def test_the_reasons_stay_where_all_words_push_one_way():
    found = rle_cli.explain("at once half baked and overheated", permutations=100)
    assert {found.parts[k] for k in np.argsort(found.attributions)[-2:]} == {"half", "overheated"}


def test_errors_hold_on_distilbert():
    runs = [rle_cli.explain("The film was not bad, but far too long", permutations=150, seed=seed) for seed in range(4)]
    assert min(found.fidelity for found in runs) > 0.75
    assert 0.3 < spread_over_error([run.attributions for run in runs], [run.stderr for run in runs]) < 1.4


def test_errors_hold_on_resnet_18():
    runs = [rle_cli.explain(CAT, "resnet18", image_size=96, grid=4, permutations=300, seed=seed) for seed in range(5)]
    assert 0.7 < spread_over_error([run.attributions for run in runs], [run.stderr for run in runs]) < 1.4
