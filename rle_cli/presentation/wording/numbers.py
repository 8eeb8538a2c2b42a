"""Numbers as people read them."""

import math

_ROUNDING = 1e-9  # an error under this share of its value, or of 1, is only the arithmetic's


def signed(value: float) -> str:
    if value == 0:
        return "0"
    text = f"{value:+,.0f}" if 100 <= abs(value) < 1e7 else f"{value:+.{3 if abs(value) >= 10 else 2}g}"
    return text.replace("-", "−")


def amount(value: float) -> str:
    return f"{value:,.1f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def value_and_error(value: float, error: float | None) -> tuple[str, str]:
    """Both to one decimal place: that of the error's second digit, or of the value's fourth if that comes first."""
    if not error or error < _ROUNDING * max(abs(value), 1e-3):
        return signed(value), ""
    places = max(1 - math.floor(math.log10(float(f"{max(error, abs(value) / 100):.2g}"))), 0)
    if places > 6:
        return signed(value), f"{error:.1g}"
    rounded, least = round(value, places), 10.0**-places
    shown = f"{rounded:+,.{places}f}".replace("-", "−") if rounded else f"{0:.{places}f}"
    return shown, f"{max(error, least):,.{places}f}"


def with_error(value: float, error: float | None) -> str:
    return " ± ".join(filter(None, value_and_error(value, error)))


def two_places(value: float) -> str:
    return f"{value:z.2f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
