"""Decoding a picture file into upright 8-bit sRGB."""

import io
import warnings

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from rle_cli import limits
from rle_cli.errors import InputError, cause
from rle_cli.notices import Notice

# Named one by one because Pillow would hand an EPS file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "HEIF", "PPM")

pillow_heif.register_heif_opener()
# Pillow raises at twice this figure, which makes its guard and rle's limit the same one.
Image.MAX_IMAGE_PIXELS = limits.PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode_image(data: bytes) -> tuple[Image.Image, list[Notice]]:
    """The picture, and what the user should be told about it."""
    if not data:
        raise InputError("is empty")
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        # A phone's JPEG carries previews and depth maps as extra frames.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        is_deep = ";16" in str(image.tile)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        notices = [Notice("frames", f"The file has {frames} frames; the first was explained.")] if frames > 1 else []
        picture = as_rgb(image, notices)
        # Pillow drops the low byte of a 16-bit colour picture on loading, so there it can only be said.
        if is_deep and (brightest := max(high for _, high in picture.getextrema())) < 64:  # type: ignore[misc]
            notices.append(
                Notice(
                    "bit-depth",
                    f"The picture is dark (at most {brightest} of 255). If the file uses only 12 or 14 of its 16 bits, "
                    "rescale it as in training.",
                )
            )
        return picture, notices
    except UnidentifiedImageError as error:
        raise InputError(f"is not an image in a format that rle reads ({', '.join(_FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"is over the limit of {limits.PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise InputError("is too large for the memory that is free; scale it down") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"is a damaged or truncated image ({cause(error)})") from error


def as_rgb(image: Image.Image, notices: list[Notice]) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_8_bits(image, notices)
    alpha = None
    if image.has_transparency_data:
        if image.mode not in ("LA", "RGBA"):
            image = image.convert("LA" if image.mode == "L" else "RGBA")
        alpha = image.getchannel("A")
    if profile:
        image = _to_srgb(image.convert("L") if image.mode == "LA" else image, profile, notices)
    if alpha is None:
        return image if image.mode == "RGB" else image.convert("RGB")
    # Pasted, because converting and compositing would each copy a picture that may be a gigabyte.
    white = Image.new("RGB", image.size, "white")
    white.paste(image, mask=alpha)
    return white


def _to_8_bits(image: Image.Image, notices: list[Notice]) -> Image.Image:
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    # Cameras and scanners store 8, 10 or 12 bits in 16 or 32, which would come out nearly black.
    ceilings = (1, 255) if image.mode == "F" else (255, 1023, 4095, 65535)
    low, high = min(float(values.min()), 0), next((top for top in ceilings if values.max() <= top), None)
    if low < 0 or high is None:
        low, high = float(values.min()), values.max()
    if low or high not in (1, 65535):
        notices.append(Notice("bit-depth", f"Pixel values from {low:g} to {high:g} were taken as black to white."))
    values -= low
    values *= 255 / ((high - low) or 1)
    return Image.fromarray(values.round(out=values).astype(np.uint8))


def _to_srgb(image: Image.Image, profile: bytes, notices: list[Notice]) -> Image.Image:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Converting sRGB to itself would only add rounding, and differ from the model's library.
        if "srgb" in (source.profile.profile_description or "").lower():
            return image
        if source.profile.xcolor_space.strip() == "RGB" and image.mode not in ("RGB", "RGBA"):
            image = image.convert("RGB")
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError):
        notices.append(Notice("colour-profile", "The colour profile cannot be applied; the colours were read as sRGB."))
        return image
