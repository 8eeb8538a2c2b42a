"""Finding the columns or patches that a user names."""

import itertools
import re
import unicodedata
from collections.abc import Sequence


def parts_named(name: str, known: Sequence[str]) -> list[tuple[str, ...]]:
    """Each of the `known` parts, or else each pair "A + B" of them, that the name may mean."""
    single = _spelled_alike(name, known)
    if single:
        return [(part,) for part in single]
    pairs: list[tuple[str, ...]] = []
    for plus in re.finditer(r"\+", name):
        firsts = _spelled_alike(name[: plus.start()], known)
        seconds = _spelled_alike(name[plus.end() :], known)
        pairs += [tuple(sorted(pair)) for pair in itertools.product(firsts, seconds) if pair[0] != pair[1]]
    return pairs


def _spelled_alike(name: str, known: Sequence[str]) -> list[str]:
    if name in known:
        return [name]
    return [part for part in known if _key(part) == _key(name)]


def _key(name: str) -> str:
    """Without case, spaces and underscores; LightGBM, for one, writes a space as an underscore."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())
