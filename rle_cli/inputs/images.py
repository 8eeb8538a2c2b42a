"""Decoding a picture file into upright 8-bit sRGB."""

import io
import warnings

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from rle_cli import limits
from rle_cli.errors import InputError, cause

# Named one by one because Pillow would hand an EPS file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "HEIF", "PPM")

pillow_heif.register_heif_opener()
# Pillow raises at twice this figure, which makes its guard and rle's limit the same one.
Image.MAX_IMAGE_PIXELS = limits.PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode_image(data: bytes) -> tuple[Image.Image, list[str]]:
    """The picture, and what the user should be told about it."""
    if not data:
        raise InputError("is empty")
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        # A phone's JPEG carries previews and depth maps as extra frames.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        notes = [f"The file has {frames} frames; the first was explained."] if frames > 1 else []
        return as_rgb(image, notes), notes
    except UnidentifiedImageError as error:
        raise InputError(f"is not an image in a format that rle reads ({', '.join(_FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"is over the limit of {limits.PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"is a damaged or truncated image ({cause(error)})") from error


def as_rgb(image: Image.Image, notes: list[str]) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_8_bits(image, notes)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = image.getchannel("A")
        image = image.convert(image.mode[:-1])
    if profile:
        image = _to_srgb(image, profile, notes)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return image


def _to_8_bits(image: Image.Image, notes: list[str]) -> Image.Image:
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    low, high = 0.0, 1.0 if image.mode == "F" else 65535.0
    if values.min() < low or values.max() > high:
        low, high = float(values.min()), float(values.max())
        notes.append(f"Pixel values from {low:g} to {high:g} were stretched to 8 bits.")
    values -= low
    values *= 255 / ((high - low) or 1)
    return Image.fromarray(values.round(out=values).astype(np.uint8))


def _to_srgb(image: Image.Image, profile: bytes, notes: list[str]) -> Image.Image:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Converting sRGB to itself would only add rounding, and differ from the model's library.
        if "srgb" in (source.profile.profile_description or "").lower():
            return image
        if source.profile.xcolor_space.strip() == "RGB":
            image = image.convert("RGB")
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError):
        notes.append("The colour profile cannot be applied; the colours were read as sRGB.")
        return image
