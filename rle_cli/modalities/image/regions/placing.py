"""Carrying a user's regions through the model's resize and crop."""

import numpy as np

from rle_cli import limits
from rle_cli.core import Array, NamedRegions
from rle_cli.core.sections import REST, PictureSection
from rle_cli.errors import InputError
from rle_cli.modalities.image.regions.drawings import NO_REGION, Drawing, has_same_shape
from rle_cli.notices import Notice
from rle_cli.plaintext import printable

_MOST_NAMED = 8  # in a warning
_SURVEY_SIDE = 512  # the whole file is looked at so finely, to tell why a region is left out
# The EXIF orientations that turn a picture on its side: whether the stored picture's x and y then run backwards.
_ON_ITS_SIDE = {5: (False, False), 6: (False, True), 7: (True, True), 8: (True, False)}


def place_regions(
    drawing: Drawing, frame: PictureSection, shape: tuple[int, ...], orientation: int
) -> tuple[NamedRegions | None, list[Notice]]:
    """The regions on the model's (H, W, 3) picture, or None if they do not divide it. `orientation` is its EXIF's."""
    viewed = _Viewed(drawing, frame, orientation)
    labels = viewed.regions_in(frame.seen, shape[1], shape[0])
    present = np.flatnonzero(np.bincount(labels.ravel() + 1)) - 1
    kept = present[present != NO_REGION]
    if len(present) > limits.REGIONS:
        raise InputError(
            f"has {len(present):,} regions, counting the rest of the picture; the limit is {limits.REGIONS}. "
            "Merge some, for example by class"
        )
    notices = [*viewed.notices, *_left_out_notices(viewed, frame, kept)]
    if len(present) < 2:
        problem = "One of the given regions covers all" if len(kept) else "None of the given regions lies in"
        message = f"{problem} the model's picture, so it is explained as without --regions."
        return None, [*notices, Notice("regions", message)]
    names = [drawing.names[index] for index in kept]
    if len(kept) < len(present):
        names.append(REST)
    slot_of = np.full(len(drawing.names) + 1, len(kept), dtype=np.int16)  # NO_REGION takes the last entry
    slot_of[kept] = np.arange(len(kept))
    return NamedRegions(slot_of[labels], names), notices


class _Viewed:
    """A drawing, laid on the upright file."""

    def __init__(self, drawing: Drawing, frame: PictureSection, orientation: int) -> None:
        self.drawing = drawing
        self.notices: list[Notice] = []
        self._size = (frame.width, frame.height)
        self._backwards: tuple[bool, bool] | None = None  # set if it was drawn on the picture as stored, on its side
        drawn = drawing.size
        if drawn and not has_same_shape(drawn, self._size):
            if orientation not in _ON_ITS_SIDE or not has_same_shape(drawn[::-1], self._size):
                raise InputError(
                    f"is {frame.width}×{frame.height}, but its regions were drawn on {drawn[0]}×{drawn[1]}, which has "
                    "another shape; they should cover the whole picture, at any scale"
                )
            self._backwards = _ON_ITS_SIDE[orientation]
        elif orientation != 1 and not _shows_its_orientation(drawn, orientation):
            message = "The file is turned by its EXIF data. Its regions were taken as drawn on the upright picture."
            self.notices.append(Notice("regions", message))

    def regions_in(self, box: tuple[float, ...], width: int, height: int) -> Array:
        """(height, width) the region at each pixel's centre, for a picture that shows a box of the file."""
        left, top, right, bottom = box
        across = (left + (np.arange(width) + 0.5) * (right - left) / width) / self._size[0]
        down = (top + (np.arange(height) + 0.5) * (bottom - top) / height) / self._size[1]
        is_inside_across = (across > 0) & (across < 1)  # a model may pad the picture
        is_inside_down = (down > 0) & (down < 1)
        labels = np.full((height, width), NO_REGION, dtype=np.int32)
        inside = self._regions_at(across[is_inside_across], down[is_inside_down])
        labels[np.ix_(is_inside_down, is_inside_across)] = inside
        return labels

    def _regions_at(self, across: Array, down: Array) -> Array:
        if self._backwards is None:
            return self.drawing.regions_at(across, down, self._size)
        stored_across = 1 - down if self._backwards[0] else down
        stored_down = 1 - across if self._backwards[1] else across
        return self.drawing.regions_at(stored_across, stored_down, self._size).T


def _shows_its_orientation(drawn: tuple[int, int] | None, orientation: int) -> bool:
    """Whether a drawing's size tells if it was made before or after the picture was turned."""
    return drawn is not None and orientation in _ON_ITS_SIDE and not has_same_shape(drawn, drawn[::-1])


def _left_out_notices(viewed: _Viewed, frame: PictureSection, kept: Array) -> list[Notice]:
    names = viewed.drawing.names
    missing = np.setdiff1d(np.arange(len(names)), kept)
    if not len(missing):
        return []
    survey = viewed.regions_in((0, 0, frame.width, frame.height), _SURVEY_SIDE, _SURVEY_SIDE)
    left, top, right, bottom = frame.seen
    shares = (np.arange(_SURVEY_SIDE) + 0.5) / _SURVEY_SIDE
    is_seen_across = (left < shares * frame.width) & (shares * frame.width < right)
    is_seen_down = (top < shares * frame.height) & (shares * frame.height < bottom)
    is_cropped = np.isin(missing, survey[~np.outer(is_seen_down, is_seen_across)])
    causes = {
        "Regions that the model's crop cuts away": missing[is_cropped],
        "Regions left out, as they hold none of the model's pixels (too small, or under others)": missing[~is_cropped],
    }
    return [Notice("regions", f"{cause}: {_listed(names, lost)}.") for cause, lost in causes.items() if len(lost)]


def _listed(names: list[str], members: Array) -> str:
    text = ", ".join(printable(names[member], 30) for member in members[:_MOST_NAMED])
    if len(members) > _MOST_NAMED:
        text += f" and {len(members) - _MOST_NAMED:,} more"
    return text
