"""The tuning values of rle on a text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextTuning:
    """A value is a judgement unless its comment gives a measurement.

    The rules for stopping early were tuned on 24 sentences, and the design for prompts on simulators fitted to 14
    prompts. No benchmark uses either. `python -m benchmarks.words` measures all the values together.
    """

    # Sharing out the budget. Deletions get what the other steps leave.
    edit_share: float = 0.05
    most_edits: int = 100
    shuffle_share: float = 0.25
    # Past so many words a text needs its calls for the words themselves, and the shuffles' share falls to the least.
    short_text: int = 40
    least_shuffle_share: float = 0.1
    prompt_shuffle_share: float = 0.03  # a shuffled prompt costs as many tokens as four or five deletions
    fewest_shuffles: int = 18  # after an early stop: enough to cut three gaps
    # Deletions come first: nothing else gets a call until they have so many, in all and for each word.
    deletions_before_shuffles: int = 30
    deletions_per_word_before_shuffles: int = 2
    advised_calls_per_word: int = 4

    # Deletions
    # The samples keep less than the effects average over, as a model is hardest to predict on very few words.
    sampled_kept_range: tuple[float, float] = (0.2, 1.0)
    calls_per_word_to_delete_each: int = 8  # with as many, each word is also deleted alone
    # Pairs and triples are estimated among so many of the most involved words. That bounds the time and the tests.
    words_for_pairs: int = 40
    words_for_triples: int = 14
    smallest_shown: float = 0.1  # of the largest attribution; a smaller interaction is not shown, however sure it is
    least_direct_share: float = 1e-3  # of an interaction, that a direct edit has to show; less may be rounding
    noise_allowance: float = 2  # standard deviations by which a random model's direct edit may disagree

    # Shuffles
    calls_per_gap: int = 6  # with fewer, only some gaps are cut
    most_gaps: int = 39  # all those of a short text; the pairs grow with their square
    fewest_shuffles_to_fit: int = 6
    log_variance_spread: float = 2.0  # the prior's standard deviation, for each kind of term

    # When to look. With --tolerance, or for a prompt, the first look is early.
    first_look: int = 100
    first_prompt_look: int = 64
    # Otherwise it comes after a share of the calls, so that a larger budget always gives a surer result.
    first_deletions_share: float = 0.27
    # Fewer deletions can miss the rare coalitions on which a model turns, and then the errors cannot allow for them.
    fewest_deletions: int = 250
    fewest_deletions_per_word: int = 6
    # A fit to fewer shuffles can put a real pair down to where the words stand, and see no promise in it.
    first_shuffles_share: float = 0.15

    # When to stop
    relative_error: float = 0.1  # of the largest attribution
    prompt_error: float = 0.1  # in nats; enough for a prompt even if its attributions are small
    undecided_excess: float = 1.3  # which asks for 1.7 times the samples

    # Deletions from a prompt
    prompt_candidates: int = 64  # for each sample
    prompt_kept_range: tuple[float, float] = (0.4, 0.9)  # high, since the choice among candidates favours short ones
    prompt_closing_cost: float = 1.5  # the end of the template and the answer, which every call pays for, in parts
    # The prior variances of a part's coefficient and of the level, over the noise's.
    prompt_prior_variance: float = 0.25
    prompt_level_variance: float = 100


TUNING = TextTuning()
