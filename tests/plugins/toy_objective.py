"""For a letter count: the letter's share of the text."""

from rle_cli.objectives.base import OBJECTIVES, Objective
from rle_cli.results.record import Target


class Share(Objective):
    scale = scores = "raw"

    @staticmethod
    def applies(card, settings):
        return card.labels == ["letters", "length"]

    def __init__(self, goal, original, seen):
        self.top_class = Target(index=0, label="share")
        self.targets, self.predictions = [self.top_class], self(seen)[0]

    def __call__(self, outputs):
        return outputs[:, :1] / outputs[:, 1:]


OBJECTIVES.add("share", Share)
