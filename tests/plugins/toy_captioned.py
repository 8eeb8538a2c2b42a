"""An input with fields of two kinds: a .captioned file has a caption on its first line, then a series."""

import numpy as np
import toy_series

from rle_cli.core import Example, Field, Item, path_name, sha256
from rle_cli.modalities.base import MODALITIES, Modality


class CaptionedSeries(Modality):
    name = "captioned"
    default_method = "ime"
    shares_methods_of = "text"

    def claims(self, path, settings, named):
        return path.suffix == ".captioned"

    def reader(self, settings, schema, background):
        def read(path):
            caption, *lines = path.read_text().splitlines()
            fields = (
                Field("readings", toy_series.Series.name, np.loadtxt(lines), is_fixed="readings" in settings.fixed),
                Field("caption", "text", caption, is_fixed="caption" in settings.fixed),
            )
            checksum = sha256(path.read_bytes() + repr(sorted(settings.fixed)).encode())
            return Example(path_name(path), self.name, checksum, fields)

        return lambda path: [Item(path_name(path), lambda: read(path))]


MODALITIES.add(CaptionedSeries.name, CaptionedSeries())
