"""Pixels as a PNG file (https://www.w3.org/TR/png/).

Pillow tries several filters on every row, which takes longer than all the rest of a figure. One filter packs about as
well: "Up", each row less the one above it.
"""

import io
import struct
import zlib

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import putchunk

from rle_cli.core import Array

_INCHES_PER_METRE = 39.37
_UP_FILTER = 2
_BAND = 32  # rows that are packed at a time; their copies stay in the processor's cache


def png_file(rgba: Array, dpi: int) -> bytes:
    """From (H, W, 4) opaque bytes."""
    height, width, _ = rgba.shape
    dots_per_metre = round(dpi * _INCHES_PER_METRE)
    file = io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))  # 8 bits for each of R, G and B
    putchunk(file, b"tEXt", b"Software\0Matplotlib")  # by which `own_files` knows a drawn picture
    putchunk(file, b"pHYs", struct.pack(">IIB", dots_per_metre, dots_per_metre, 1))
    putchunk(file, b"IDAT", _packed(rgba))
    putchunk(file, b"IEND")
    return file.getvalue()


def _packed(rgba: Array) -> bytes:
    packer = zlib.compressobj(level=4)
    pieces = []
    above = np.zeros_like(rgba[:1])
    for top in range(0, len(rgba), _BAND):
        band = rgba[top : top + _BAND]
        changes = Image.fromarray(np.diff(band, axis=0, prepend=above)).tobytes("raw", "RGB")
        rows = np.frombuffer(changes, np.uint8).reshape(len(band), -1)
        filter_numbers = np.full((len(band), 1), _UP_FILTER, np.uint8)
        pieces.append(packer.compress(np.hstack([filter_numbers, rows]).data))
        above = band[-1:]
    return b"".join(pieces) + packer.flush()
