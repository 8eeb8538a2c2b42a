"""For a letter count: the letter's share of the text."""

from typing import ClassVar

from rle_cli.core.sections import NamedOutput, Section
from rle_cli.targets.base import TARGETS, Target


class CountSection(Section):
    key: ClassVar[str] = "letter_count"

    letters: int
    length: int


class Share(Target):
    scale = output_kind = "raw"

    @staticmethod
    def applies(model, settings):
        return model.card.labels == ["letters", "length"]

    def __init__(self, request, original, seen):
        self.top_class = NamedOutput(index=0, label="share")
        self.explained = [self.top_class]
        self.predictions = self(seen)[0]
        self._letters, self._length = seen[0]

    def sections(self, position, details):
        return [CountSection(letters=self._letters, length=self._length)]

    def __call__(self, outputs):
        return outputs[:, :1] / outputs[:, 1:]


TARGETS.add("share", Share)
