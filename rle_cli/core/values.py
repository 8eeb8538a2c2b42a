"""Telling that two labels are one value, however each is written."""

from decimal import Decimal, InvalidOperation

_TRUTH_VALUES = {"false": Decimal(0), "true": Decimal(1)}


def same_value(a: str, b: str) -> bool:
    """Whether both are the same number, as `1`, `1.0`, `01` and `True` are. Words are no numbers, and never match."""
    first = _number(a)
    return first is not None and first == _number(b)


def _number(text: str) -> Decimal | None:
    """A Decimal, because a float would make two long ids equal."""
    spelling = text.strip().casefold()
    if spelling in _TRUTH_VALUES:
        return _TRUTH_VALUES[spelling]
    if "_" in spelling:  # Python reads 1_0 as 10
        return None
    try:
        number = Decimal(spelling)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None
