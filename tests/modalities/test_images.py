import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

import rle_cli
from rle_cli.core import Grid, untouched_layout
from rle_cli.errors import InputError
from rle_cli.modalities.image.decoding import decode_image
from rle_cli.modalities.image.patches import Patches
from tests.support import QUICK, bright_corner, encoded, noise, toy

PICTURE = noise()
GREY = PICTURE[..., 0]


def decoded(data):
    return np.asarray(decode_image(data)[0])


def as_colour(grey):
    return np.dstack([grey] * 3)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_undone(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert (decoded(encoded(np.rot90(PICTURE), format, exif=exif, lossless=True)) == PICTURE).all()


def test_grey_palette_one_bit_and_cmyk_read_as_rgb():
    two_tone = np.where(GREY > 127, 255, 0).astype(np.uint8)
    assert (decoded(encoded(GREY)) == as_colour(GREY)).all()
    assert (decoded(encoded(Image.fromarray(GREY).convert("P"))) == as_colour(GREY)).all()
    assert (decoded(encoded(GREY > 127)) == as_colour(two_tone)).all()
    assert (decoded(encoded(Image.fromarray(PICTURE).convert("CMYK"), "TIFF")) == PICTURE).all()


def test_a_colour_profile_is_honoured():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Swapping two primaries' tags makes a profile in which the first channel is blue.
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))
    assert np.abs(decoded(encoded(PICTURE, icc_profile=swapped)).astype(int) - PICTURE[..., ::-1]).max() <= 2
    assert (decoded(encoded(PICTURE, icc_profile=profile)) == PICTURE).all()


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_16_bits_are_rescaled_not_clipped(format):
    assert (decoded(encoded(GREY.astype(np.uint16) * 257, format)) == as_colour(GREY)).all()


@pytest.mark.parametrize(("format", "dtype", "top"), [("PNG", np.uint16, 4095), ("TIFF", np.int32, 255)])
def test_fewer_bits_than_the_file_has_are_not_read_as_black(format, dtype, top):
    image, (note,) = decode_image(encoded((GREY / 255 * top).round().astype(dtype), format))
    assert (np.asarray(image) == as_colour(GREY)).all()
    assert f"from 0 to {top}" in note.message


def test_transparency_is_composited_on_white():
    alpha = np.zeros(GREY.shape, np.uint8)
    alpha[:10] = 255
    picture = decoded(encoded(np.dstack([PICTURE, alpha])))
    assert (picture[:10] == PICTURE[:10]).all()
    assert (picture[10:] == 255).all()
    palette = Image.new("P", (4, 4), 0)
    assert (decoded(encoded(palette, transparency=0)) == 255).all()


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "HEIF"])
def test_formats(format):
    image, heif = Image.new("RGB", (64, 64), (200, 40, 90)), io.BytesIO()
    pillow_heif.from_pillow(image).save(heif)  # rle itself has only a decoder
    picture = decoded(heif.getvalue() if format == "HEIF" else encoded(image, format))
    assert np.abs(picture.mean(axis=(0, 1)) - (200, 40, 90)).max() < 4


def test_the_first_of_several_frames_is_read_with_a_warning():
    frames = [Image.new("RGB", (8, 8), colour) for colour in ("red", "blue")]
    image, notes = decode_image(encoded(frames[0], "GIF", save_all=True, append_images=frames[1:]))
    assert image.getpixel((0, 0)) == (255, 0, 0)
    assert "2 frames" in notes[0].message


def claiming_size(width, height):
    data = encoded(GREY)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"just words", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n", "not an image"),
        (encoded(PICTURE, "JPEG")[:1500], "truncated"),
        (claiming_size(20_000, 20_000), "250 megapixels"),
    ],
    ids=["empty", "words", "eps", "truncated", "huge"],
)
def test_a_bad_file_fails_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(data)


@pytest.mark.parametrize("size", [(32, 32), (6000, 300), (12_000, 8400)], ids=["tiny", "panorama", "100-megapixels"])
@pytest.mark.slow
def test_any_size_is_explained_on_what_the_model_saw(rle, size):
    image = Image.new("L", size, 20)
    image.paste(240, (0, 0, size[0] // 2, size[1] // 2))
    image.save("photo.JPG")
    options = ("--grid", 2, "--image-size", 32, "--refine", 0, "--json")
    record = rle("explain", "photo.JPG", *toy("corner"), *QUICK, *options).record
    heatmap, seen = rle_cli.load(record["dir"]).heatmap, np.asarray(Image.open(Path(record["dir"], "input.png")))
    assert ((heatmap == heatmap.max()) == (seen[..., 0] > 130)).mean() > 0.99


@pytest.mark.parametrize(("shape", "side"), [((224, 224), 7), ((224, 224), 6), ((50, 37), 4)])
def test_the_untouched_layout_is_the_picture(shape, side):
    picture = noise(*shape)
    patches = Patches(picture, Grid(side=side), 0 * picture)
    assert (np.asarray(patches.build(untouched_layout(side**2)[None]))[0] == picture).all()


def test_a_layout_moves_and_fills_whole_patches():
    picture = noise(5, 5)
    built = np.asarray(Patches(picture, Grid(side=2), 0 * picture).build(np.array([[3, -1, 2, 0]])))[0]
    assert (built[:2, :2] == picture[2:4, 2:4]).all()
    assert (built[:2, 2:] == 0).all()
    assert (built[2:, :2] == picture[2:, :2]).all()
    assert (built[2:, 2:] == picture[:3, :3]).all()


def test_a_messy_folder_gives_only_its_pictures(rle):
    for name in ("photos/a b/café [1].PNG", "photos/img2.JPEG", "photos/img10.png", "photos/._img2.png"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(encoded(bright_corner()))
    for name in (".DS_Store", "Thumbs.db"):
        Path("photos", name).write_bytes(b"\0junk")
    Path("photos/loop").symlink_to(Path("photos").absolute())
    for _ in range(2):  # the second run meets the first one's output
        ran = rle("explain", "photos", *toy("corner"), *QUICK, "--image-size", 28, "--out", "photos/out", "--json")
        assert ran.status == 0
        assert [record["input"] for record in ran.records] == [
            "photos/img2.JPEG",
            "photos/img10.png",
            "photos/a b/café [1].PNG",
        ]
    assert rle("explain", "photos/a b/café [1].PNG", *toy("corner"), *QUICK).status == 0
