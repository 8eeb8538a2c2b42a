"""Pictures that are wide, cropped or at their own size."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import rle_cli
from rle_cli.core import Grid
from rle_cli.core.sections import PictureSection
from rle_cli.errors import InputError, UsageError
from rle_cli.modalities.image.crop import Crop
from rle_cli.modalities.image.framing import framing_notices
from rle_cli.modalities.image.patches import Patches, Regions
from tests.support import noise

BARELY = {"method": "ime", "grid": 2, "permutations": 20, "scores": "raw"}


def explained(picture, **options):
    """The result, and the shapes of the batches that its function got."""
    shapes = set()

    def redness(pictures):
        shapes.add(pictures.shape)
        return pictures[:, ::4, ::4, 0].mean(axis=(1, 2))

    return rle_cli.explain(picture, redness, **BARELY | options), shapes


@pytest.mark.parametrize(
    ("shape", "image_size", "seen_shape", "codes"),
    [
        ((30, 40), None, (224, 224), []),
        ((300, 400), None, (224, 224), ["preprocessing"]),
        ((30, 90), None, (224, 672), []),
        ((900, 30), None, (2048, 68), []),
        ((30, 90), 32, (32, 32), ["crop"]),
        ((30, 90), "10x30", (10, 30), []),
        ((31, 95), "native", (31, 95), []),
    ],
)
def test_a_function_never_gets_a_long_picture_squashed_in_silence(shape, image_size, seen_shape, codes):
    found, shapes = explained(noise(*shape), image_size=image_size)
    assert {batch[1:3] for batch in shapes} == {seen_shape}
    assert found.warning_codes == codes
    assert found.picture.seen == (0, 0, shape[1], shape[0])


def test_at_native_size_each_prediction_is_the_functions_own_on_the_file():
    pictures = [noise(20, 70), noise(33, 21, 1)]
    run = rle_cli.Explainer(lambda batch: batch[..., 0].mean(axis=(1, 2)), image_size="native", **BARELY).explain(
        pictures
    )
    assert [found.prediction for found in run] == pytest.approx([picture[..., 0].mean() for picture in pictures])
    assert [found.heatmap.shape for found in run] == [(20, 70), (33, 21)]


def test_large_pictures_come_in_short_batches_and_have_a_limit():
    _, shapes = explained(noise(1000, 1100), image_size="native")
    assert max(batch[0] for batch in shapes) == 3
    with pytest.raises(InputError, match="limit of 16,777,216 pixels"):
        Crop((8, 8), (8, 8), "native")(Image.new("1", (5000, 4000)))


def test_a_function_for_one_size_is_told_how_to_get_it():
    def flattened(pictures):
        return pictures.reshape(len(pictures), 224 * 224 * 3).mean(axis=1)

    with pytest.raises(InputError, match="--image-size 224"):
        rle_cli.explain(noise(30, 90), flattened, **BARELY)


@given(st.integers(20, 250), st.integers(20, 250), st.sampled_from(["center", "squash", "border"]), st.integers(32, 40))
def test_the_seen_box_is_where_the_crops_pixels_come_from(width, height, mode, scaled):
    across, down = np.meshgrid(np.arange(width), np.arange(height))
    image = Image.fromarray(np.dstack([across, down, 0 * down + 255]).astype(np.uint8))
    crop = Crop((32, 24), (scaled, scaled), mode, "nearest")
    picture = crop(image)
    left, top, right, bottom = crop.seen(image.size)
    xs, ys = np.meshgrid(
        left + (np.arange(24) + 0.5) * (right - left) / 24, top + (np.arange(32) + 0.5) * (bottom - top) / 32
    )
    is_inside = (xs > 0) & (xs < width) & (ys > 0) & (ys < height)
    assert np.array_equal(picture[..., 2] == 255, is_inside)
    assert np.abs(picture[..., :2] + 0.5 - np.dstack([xs, ys]))[is_inside].max() < 0.51


@pytest.mark.parametrize(("size", "is_told"), [((640, 480), False), ((427, 640), False), ((1500, 500), True)])
def test_the_crop_is_told_only_where_it_cuts_much_away(size, is_told):
    frame = PictureSection(width=size[0], height=size[1], seen=Crop((224, 224), (256, 256), "center").seen(size))
    assert [notice.code for notice in framing_notices(frame, (224, 224, 3), False)] == ["crop"] * is_told


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "seen"),
    [
        ("ViTImageProcessor", {}, (0, 0, 900, 300)),
        ("CLIPImageProcessor", {}, (300, 0, 600, 300)),
        (
            "ConvNextImageProcessor",
            {"size": {"shortest_edge": 224}, "crop_pct": 0.875},
            (318.75, 18.75, 581.25, 281.25),
        ),
        ("BitImageProcessor", {"do_resize": False, "crop_size": {"height": 400, "width": 400}}, (250, -50, 650, 350)),
    ],
)
def test_a_processors_crop_is_measured(name, options, seen):
    import transformers

    from rle_cli.models.sources.huggingface.processors import _ProcessorCrop

    assert _ProcessorCrop(getattr(transformers, name)(**options), False).seen((900, 300)) == pytest.approx(seen, abs=1)


@pytest.mark.slow
def test_a_cropped_result_keeps_the_whole_file_and_says_so(rle):
    import timm

    network = timm.create_model("test_resnet").eval()
    Image.fromarray(noise(60, 240)).save("wide.png")
    options = BARELY | {"image_size": 32, "engine": "torch", "scores": None, "out": "out"}
    found = rle_cli.explain("wide.png", network, **options)
    assert "crop" in found.warning_codes
    assert "The model sees only 2" in found.summary
    assert np.array_equal(Image.open(found.dir / "overview.png"), noise(60, 240) // 5 * 5)  # it has fewer levels
    drawn = (found.dir / "overlay.png").read_bytes()
    Path(found.dir, "overlay.png").unlink()
    assert rle("redraw", "out").status == 0
    assert (found.dir / "overlay.png").read_bytes() == drawn
    whole = rle_cli.explain("wide.png", network, **options | {"image_size": "native"})
    assert (whole.heatmap.shape, "crop" in whole.warning_codes) == ((60, 240), False)


@pytest.mark.slow
@pytest.mark.parametrize("sides", [("h", "w"), (16, 16)])
def test_an_export_takes_native_sizes_only_if_its_sides_are_free(sides):
    import onnx
    from onnx import helper

    nodes = [helper.make_node("GlobalAveragePool", ["x"], ["means"]), helper.make_node("Flatten", ["means"], ["y"])]
    taken = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 3, *sides])
    given = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    onnx.save(helper.make_model(helper.make_graph(nodes, "means", [taken], [given])), "means.onnx")
    explainer = rle_cli.Explainer("means.onnx", image_size="native", target=1, **BARELY)
    pictures = [noise(20, 70), noise(33, 21)]
    if sides == (16, 16):
        with pytest.raises(UsageError, match="exported for a fixed size"):
            explainer.explain(pictures)
    else:
        expected = [picture[..., 1].mean() / 255 for picture in pictures]
        assert [found.prediction for found in explainer.explain(pictures)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_a_transformer_refuses_native_sizes():
    import timm

    with pytest.raises(UsageError, match="built for one size"):
        rle_cli.explain(noise(), timm.create_model("test_vit", dynamic_img_size=False), image_size="native")


def test_flat_references_mask_as_whole_ones_do():
    picture, slots, other = noise(6, 8), np.arange(48).reshape(6, 8) % 3, noise(6, 8, 1)
    flat = np.broadcast_to(np.array([1, 2, 3], np.uint8), picture.shape)
    built = np.asarray(Regions(picture, slots, flat, other).build(np.array([[-1, 1, -2]])))[0]
    assert np.array_equal(built, np.choose(slots[..., None], [flat, picture, other]))


def test_flat_references_and_further_cuts_take_no_memory():
    picture = noise(400, 500)
    canvas = Patches(picture, Grid(side=2), picture).canvas(None, None, None)
    references = [np.broadcast_to(np.full(3, grey, np.uint8), picture.shape) for grey in range(12)]
    slots = Grid(side=3).patch_map(picture.shape)
    tracemalloc.start()
    scorers = [canvas.segment_scorer(slots, references) for _ in range(5)]
    arrays = tracemalloc.take_snapshot().filter_traces([tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)])
    held = sum(trace.size for trace in arrays.traces)
    tracemalloc.stop()
    assert len(scorers) == 5
    assert picture.nbytes < held < 3 * picture.nbytes  # one copy of the picture, and four bytes of index for each pixel
