"""witness.json: a few of the model's outputs, by which a later run tells whether the model has changed."""

from pydantic import BaseModel

WITNESS_FILE = "witness.json"


class Witness(BaseModel, frozen=True):
    """It is made from calls that the explanation needed anyway."""

    untouched: list[float]  # (outputs,) for the input itself; for a random model, the mean of several calls
    noise: float  # the largest standard deviation among those outputs, or 0 for a model that is not random
    layouts: list[list[int]]  # (copies, parts)
    copies: list[list[float]]  # (copies, outputs)
