import pytest

from rle_cli.presentation.wording.numbers import counted, two_places, with_error


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.00036, 0.2, "0.00 ± 0.20"),
        (2.0, 5.2e-16, "+2"),
        (0.0, 5.2e-16, "0"),
        (353597.7, 1249.0, "+353,598 ± 1,249"),
        (-1.234, 0.1449, "−1.23 ± 0.14"),
        (3.14159, 1e-5, "+3.142 ± 0.001"),
    ],
)
def test_a_value_and_its_error_end_at_one_place(value, error, text):
    assert with_error(value, error) == text


def test_no_negative_zero_and_no_wrong_plural():
    assert (two_places(-0.001), counted(1, "call"), counted(1200, "call")) == ("0.00", "1 call", "1,200 calls")
