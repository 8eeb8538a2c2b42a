"""Decoding a picture file into upright 8-bit sRGB."""

import contextlib
import io
import warnings
from collections.abc import Iterator

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from rle_cli import limits
from rle_cli.core import Array
from rle_cli.errors import InputError, cause
from rle_cli.notices import Notice

# Named one by one because Pillow would hand an EPS file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "HEIF", "PPM")
_DARK = 64  # of 255: the brightest that 14 bits can be when they are read as 16

pillow_heif.register_heif_opener()
# Pillow raises at twice this figure, which makes its guard and rle's limit the same one.
Image.MAX_IMAGE_PIXELS = limits.PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode_image(data: bytes) -> tuple[Image.Image, list[Notice]]:
    """The picture, and what the user should be told about it."""
    with _opened(data) as image:
        return _decode(image)


def open_upright(data: bytes) -> Image.Image:
    """The picture with its values as they are stored, as a label image needs them."""
    with _opened(data) as image:
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return image


def orientation_of(picture: bytes | Image.Image) -> int:
    """How EXIF says to turn the stored pixels: 1 for not at all."""
    if isinstance(picture, bytes):
        with _opened(picture) as image:
            return orientation_of(image)
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


@contextlib.contextmanager
def _opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    """Pillow decodes late, so its errors are put into words for as long as the picture is worked on."""
    if not data:
        raise InputError("is empty")
    try:
        yield Image.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise InputError(f"is not an image in a format that rle reads ({', '.join(_FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"is over the limit of {limits.PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise InputError("is too large for the memory that is free; scale it down") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"is a damaged or truncated image ({cause(error)})") from error


def _decode(image: ImageFile.ImageFile) -> tuple[Image.Image, list[Notice]]:
    notices = []
    frames = getattr(image, "n_frames", 1)
    if frames > 1 and image.format != "MPO":  # a phone's JPEG carries previews and depth maps as extra frames
        notices.append(Notice("frames", f"The file has {frames} frames; the first was explained."))
    has_16_bits = ";16" in str(image.tile)
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    picture = as_rgb(image, notices)
    if has_16_bits:
        # Pillow drops the low byte of a 16-bit colour picture on loading, so there it can only be said.
        brightest = int(np.max(picture.getextrema()))
        if brightest < _DARK:
            message = (
                f"The picture is dark (at most {brightest} of 255). If the file uses only 12 or 14 of its 16 bits, "
                "rescale it as in training."
            )
            notices.append(Notice("bit-depth", message))
    return picture, notices


def as_rgb(image: Image.Image, notices: list[Notice]) -> Image.Image:
    """The picture in 8-bit sRGB, on white. What the user should be told is added to `notices`."""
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
    low, high = _black_and_white(values, is_float=image.mode == "F")
    if low or high not in (1, 65535):
        notices.append(Notice("bit-depth", f"Pixel values from {low:g} to {high:g} were taken as black to white."))
    values -= low
    values *= 255 / ((high - low) or 1)
    return Image.fromarray(values.round(out=values).astype(np.uint8))


def _black_and_white(values: Array, is_float: bool) -> tuple[float, float]:
    """Cameras and scanners store 8, 10 or 12 bits in 16 or 32, which would come out nearly black."""
    lowest = float(values.min())
    highest = values.max()
    ceilings = (1, 255) if is_float else (255, 1023, 4095, 65535)
    for ceiling in ceilings:
        if lowest >= 0 and highest <= ceiling:
            return 0, ceiling
    return lowest, highest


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
