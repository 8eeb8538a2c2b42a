import numpy as np
import pytest

import rle_cli
from benchmarks.calibration import spread_over_error
from tests.support import CAT

pytestmark = pytest.mark.slow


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


def test_not_bad_is_the_strongest_pair_and_its_errors_hold():
    runs = [rle_cli.explain("The movie was not bad at all", permutations=800, seed=seed) for seed in range(4)]
    for found in runs:
        assert found.target.label == "POSITIVE"
        assert found.pairs[0].parts == (3, 4)
        assert found.pairs[0].value > 0
        assert found.fidelity > 0.75
    assert 0.7 < spread_over_error([run.attributions for run in runs], [run.stderr for run in runs]) < 1.4


def test_errors_hold_on_resnet_18():
    runs = [rle_cli.explain(CAT, "resnet18", image_size=96, grid=4, permutations=300, seed=seed) for seed in range(5)]
    assert 0.7 < spread_over_error([run.attributions for run in runs], [run.stderr for run in runs]) < 1.4
