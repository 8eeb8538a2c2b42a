"""The log-probability of a language model's answer, or of one of its sentences."""

import numpy as np

from rle_cli.core import Array, Prediction
from rle_cli.errors import UsageError
from rle_cli.models.base import ModelCard
from rle_cli.settings import Settings
from rle_cli.targets.base import TARGETS
from rle_cli.targets.class_score import ClassScore

_KEPT_WITHIN = np.log(10)  # in nats: a tenth as likely


class AnswerScore(ClassScore):
    """There is no class to change, so an edit is said to keep the answer if that stays a tenth as likely."""

    specificity = 2

    @staticmethod
    def applies(card: ModelCard, settings: Settings) -> bool:
        if card.generates and settings.against:
            raise UsageError("--against goes with classes; for a language model, explain each --answer")
        return card.generates

    def answers(self, outputs: Array, decided: int | None) -> list[Prediction]:
        """From the (1, outputs) of an edited prompt, each target's log-probability and whether it is kept."""
        edited = self(outputs)[0]
        holds = (edited > self.predictions - _KEPT_WITHIN).tolist()
        return [Prediction(score, 0, self.top_class.label, held) for score, held in zip(edited, holds, strict=True)]


TARGETS.add("answer", AnswerScore)
