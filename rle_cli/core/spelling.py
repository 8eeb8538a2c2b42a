"""Telling that two typed values mean the same."""

import unicodedata


def folded(value: str) -> str:
    """What is left without the case, the spacing, the Unicode form and a closing stop."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".:")
