"""The parts that every method shares: the stopping rule, the random streams and the experiments."""

import numpy as np
import pytest

from rle_cli.core import Grid
from rle_cli.estimators import remeasuring, streams
from rle_cli.estimators.stopping import FixedRounds, GrowingRounds, Progress, StoppingRule, sample_until_settled


def looks(rounds, rule, undecided_below=0):
    """The counts that are fitted, where the error is 1 / √count and the largest effect is 2."""
    counts = []

    def fit(count):
        counts.append(count)
        return [count]

    def progress(count, room):
        assert room == rounds.most / count
        return Progress(count**-0.5, 2.0, is_undecided=count < undecided_below)

    assert sample_until_settled(fit, progress, rounds, rule) == (counts[-1:], counts[-1])
    return counts


@pytest.mark.parametrize(
    ("rounds", "rule", "expected"),
    [
        (GrowingRounds(16, 1000), None, [1000]),
        (GrowingRounds(16, 1000), StoppingRule(absolute=0.25), [16]),
        (GrowingRounds(16, 1000), StoppingRule(relative=0.125), [16]),
        (GrowingRounds(16, 1000), StoppingRule(absolute=0.085), [16, 48, 138, 172]),
        (GrowingRounds(16, 100), StoppingRule(absolute=0.001), [16, 48, 100]),
        (GrowingRounds(500, 100), StoppingRule(absolute=1), [100]),
        (FixedRounds([10, 30, 60], 100), StoppingRule(absolute=0.2), [10, 30]),
        (FixedRounds([10, 300], 100), StoppingRule(), [10, 100]),
    ],
)
def test_sampling_stops_at_the_first_look_that_meets_the_rule(rounds, rule, expected):
    assert looks(rounds, rule) == expected


def test_what_is_undecided_keeps_the_sampling_going():
    rule = StoppingRule(absolute=1, undecided_excess=1.5)
    assert looks(GrowingRounds(16, 1000), rule, undecided_below=50) == [16, 36, 81]


def test_the_streams_that_one_explanation_draws_from_all_differ():
    by_method = [
        [(streams.SLOT_SHUFFLES, 0), (streams.SLOT_SHUFFLES, 1), (streams.MAP_MASKS,), (streams.REGION_TESTS,)],
        [(streams.WORD_DELETIONS,), (streams.WORD_SHUFFLES,)],
        [
            (streams.REFERENCE_ORDER,),
            (streams.PERMUTATIONS,),
            (streams.CONTROL_PERMUTATIONS,),
            (streams.PROXY_COALITIONS, 0),
            (streams.DUMMY_TRIALS,),
        ],
    ]
    fresh = [(streams.LDS_COALITIONS,), (streams.WORD_CONFIRMATION,), (streams.REGION_CONFIRMATION,)]
    for own in by_method:
        draws = [stream.generator(7, *index).random() for stream, *index in own + fresh]
        assert len(set(draws)) == len(draws)


def test_masking_experiments_measure_a_pair_and_no_own_effect():
    def score(layouts):
        present = layouts >= 0
        return present @ np.arange(6.0) + 3 * present[:, [1, 4]].all(axis=1)

    surroundings = np.random.default_rng(0).random((5, 6)) < 0.5
    for pair, value in (([1, 4], 3), ([1, 2], 0)):
        assert remeasuring.removal_experiment(pair, surroundings).measure(score) == pytest.approx(value)


def test_reinsertion_measures_one_word_before_another():
    def score(layouts):
        return 3.0 * ((layouts[:, :-1] == 2) & (layouts[:, 1:] == 3)).any(axis=1)

    for pair, value in (([2, 3], 3), ([3, 2], 0)):
        experiment = remeasuring.reinsertion_experiment(pair, np.zeros(8, dtype=int), 4, np.random.default_rng(0))
        assert experiment.measure(score) == pytest.approx(value)


def test_placement_measures_adjacency_and_nothing_of_a_part_in_a_slot():
    rng = np.random.default_rng(0)
    edges = Grid(side=4).edges
    in_slot = rng.normal(size=(16, 16))

    def score(layouts):
        is_adjacent = (np.sort(layouts[:, edges], axis=2) == [0, 10]).all(axis=2).any(axis=1)
        return in_slot[layouts, np.arange(16)].sum(axis=1) + 3 * is_adjacent

    sites = remeasuring.distant_sites(edges, 16)
    experiment = remeasuring.placement_experiment([0, 10], np.zeros(16, dtype=int), sites, 6, rng)
    assert experiment.measure(score) == pytest.approx(3)
