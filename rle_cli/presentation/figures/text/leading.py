"""A long text's record, cut down to the words whose pairs are worth drawing."""

import numpy as np

from rle_cli.results.record import Record

_WORDS = 14


def leading_words(record: Record) -> Record:
    """Those of the strongest pairs, then those of the largest attributions, in the text's order."""
    paired = [part for pair in sorted(record.pairs, key=lambda pair: -abs(pair.value)) for part in pair.parts]
    ranked = dict.fromkeys([*paired, *np.argsort(-np.abs(record.attributions), kind="stable").tolist()])
    place = {part: k for k, part in enumerate(sorted(list(ranked)[:_WORDS]))}
    pairs = [
        pair.model_copy(update={"parts": tuple(map(place.get, pair.parts))})
        for pair in record.pairs
        if set(pair.parts) <= place.keys()
    ]
    interactions = [
        one.model_copy(update={"members": list(map(place.get, one.members))})
        for one in record.interactions
        if set(one.members) <= place.keys()
    ]
    relations = np.array(record.relations)[np.ix_(list(place), list(place))].tolist()
    fields = {"parts": [record.parts[k] for k in place], "pairs": pairs, "interactions": interactions}
    return record.model_copy(
        update=fields | {"relations": relations, "fields": record.fields and [record.fields[k] for k in place]}
    )
