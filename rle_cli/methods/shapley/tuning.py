"""The tuning values of ime."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ImeTuning:
    """The values are judgements, with no ablation of their own. A comment says what each is for.

    `python -m benchmarks.shapley` measures them all together.
    """

    # The baseline takes one call for each reference, and gets at most one in so many of the calls.
    calls_per_reference: int = 4
    # A tolerance asks for the cheapest answer that is good enough. So with one, enumeration may cost only as much as
    # this many permutations.
    permutations_worth_enumerating: int = 100
    negligible_error: float = 1e-4  # of the largest value: not worth more calls

    # The proxy. With more parts, or fewer coalitions for each, permutations are quicker and as good.
    most_proxy_parts: int = 40
    fewest_coalitions_per_part: int = 4
    # Permutations gain from every further reference, and a proxy only from every group, so large groups need more.
    coalitions_per_part_for_large_groups: int = 12
    fitted_coalitions: int = 1500  # over all the groups of references; it bounds the time of the fits

    # Trials of the parts that seem to be dummies
    dummy_share: float = 0.02  # of the budget
    dummy_errors: float = 4  # a value within so many errors of zero is tried
    fewest_dummy_trials: int = 3
    most_dummy_trials: int = 50

    # Permutations
    fewest_permutations: int = 4  # for a standard error
    first_look: int = 24  # permutations before --tolerance is first tested
    repeat_every: int = 4  # at first, one in so many repeats a reference, so that the spread within one is known
    control_permutations: int = 24  # over which the control variate's mean is taken; they cost no model calls
    # References that no permutation used are allowed for by a regression. Its prior counts as so many references.
    ridge_references: float = 3

    # Trees
    calls_worth_reading_trees: int = 5000  # an enumeration of fewer is over before the compiled code has loaded
    # The mixtures on which the copy is compared with the model. One call takes them all, for little more than one row.
    tree_comparisons: int = 99
    tree_comparison_share: float = 0.25  # of a small budget, so that enough is left if the copy is wrong
    fewest_tree_comparisons: int = 10
    most_tree_margins: int = 2**23  # for every coalition on every reference: 64 MB, or 16 parts on 100 references
    tree_samples_per_call: int = 4  # of the budget; the copy scores a permutation's steps all at once
    # With 980 coalitions on each of 20 references, a proxy's error was 0.007, and that of the copy's samples 0.013.
    coalitions_that_beat_tree_walks: int = 600


TUNING = ImeTuning()
