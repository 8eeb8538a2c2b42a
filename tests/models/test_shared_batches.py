"""The logic of the GPU path, run on the CPU. The last test runs on a card, where there is one."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from rle_cli.core import Grid, ignore_progress
from rle_cli.errors import InputError, is_out_of_memory
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.modalities.image.patches import Patches
from rle_cli.models import text_model
from rle_cli.models.engines import torch_engine, uploads
from rle_cli.models.engines.padding import bucket_length
from rle_cli.models.engines.shared_batches import SharedBatches
from rle_cli.models.engines.torch_engine import PixelNetwork, TorchEngine
from rle_cli.models.engines.torch_state import TORCH_LOCK
from rle_cli.models.loading import load_model
from rle_cli.settings import make_settings
from tests.models import tiny_networks
from tests.support import noise, wait_until


@pytest.fixture
def as_on_a_card(monkeypatch):
    for module in (torch_engine, text_model):
        monkeypatch.setattr(module, "is_card", lambda device: True)


def side_by_side(run, inputs, lanes):
    """Futures of `run(input)`. No batch starts until every input waits in one of the `lanes()`."""
    with ThreadPoolExecutor(len(inputs)) as pool, TORCH_LOCK:
        futures = [pool.submit(run, one) for one in inputs]
        wait_until(lambda: sum(len(lane._waiting) for lane in list(lanes())) == len(inputs), seconds=20)
    return futures


def numbered(*counts):
    return [torch.arange(count) + 1000.0 * k for k, count in enumerate(counts)]


def run_rows(shared, inputs):
    return side_by_side(lambda rows: shared.run(len(rows), rows.__getitem__, ignore_progress), inputs, lambda: [shared])


@pytest.mark.parametrize(
    ("precision", "counts", "sizes"),
    [
        ("float32", (25,), [32]),
        ("float32", (20, 30, 25), [96]),
        ("float32", (25,) * 8, [128, 96]),
        ("bfloat16", (20, 30), [128]),
    ],
)
def test_small_requests_share_batches_of_a_few_sizes(precision, counts, sizes):
    seen = []
    shared = SharedBatches(lambda batch: seen.append(len(batch)) or -batch, 128, precision, lambda: None)
    inputs = numbered(*counts)
    for future, rows in zip(run_rows(shared, inputs), inputs, strict=True):
        assert torch.equal(future.result(), -rows)
    assert seen == sizes


@pytest.mark.parametrize("error", [ValueError("no such token"), RuntimeError("CUDA out of memory")])
@pytest.mark.parametrize("failing", range(3))
def test_one_inputs_failure_is_its_own_and_slows_no_later_input(error, failing):
    inputs = numbered(5, 6, 7)

    def forward(batch):
        if torch.isin(batch, inputs[failing]).any():
            raise error
        return -batch

    shared = SharedBatches(forward, 32, "float32", lambda: None)
    for position, future in enumerate(run_rows(shared, inputs)):
        if position == failing:
            assert future.exception() is error
        else:
            assert torch.equal(future.result(), -inputs[position])
    assert (shared.size, shared._waiting) == (32, [])


@pytest.mark.parametrize(
    "message",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "Invalid buffer size: 14.35 GB",
    ],
)
def test_a_batch_is_halved_in_each_librarys_words(message):
    def forward(batch):
        if len(batch) > 2:
            raise RuntimeError(message)
        return batch

    shared = SharedBatches(forward, 8, "float32", lambda: None)
    inputs = numbered(8, 7)
    assert all(map(torch.equal, [future.result() for future in run_rows(shared, inputs)], inputs))
    assert shared.size == 2
    assert not is_out_of_memory(RuntimeError("shape mismatch"))


def picture_network():
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 4, 5, 4), torch.nn.Tanh(), torch.nn.AdaptiveAvgPool2d(3), torch.nn.Flatten()
    return PixelNetwork(torch.nn.Sequential(*layers).requires_grad_(False), [0.5] * 3, [0.2] * 3, False, None)


def shuffled(height, width, count, seed=0):
    patches = Patches(noise(height, width, seed), Grid(side=3), noise(height, width, seed + 100))
    return patches.build(np.random.default_rng(seed).integers(-1, 9, size=(count, 9)))


def test_pictures_share_a_batch_only_with_their_own_size(as_on_a_card):
    network = picture_network()
    mosaics = [shuffled(32, 48, 20, seed=0), shuffled(48, 32, 25, seed=1), shuffled(32, 48, 30, seed=2)]
    expected = [network(torch.tensor(np.asarray(mosaic))).numpy() for mosaic in mosaics]
    shapes = []
    network.register_forward_hook(lambda module, arguments, output: shapes.append(arguments[0].shape[:3]))
    engine = TorchEngine(network, "cpu", "float32", make_settings({"batch_size": 128}))
    futures = side_by_side(lambda one: engine.predict(one, ignore_progress), mosaics, engine._shared_batches.values)
    for future, own in zip(futures, expected, strict=True):
        np.testing.assert_allclose(future.result(), own, atol=1e-6)
    assert sorted(shapes) == [(32, 48, 32), (64, 32, 48)]


def test_an_inputs_pixels_are_sent_once_and_freed_with_it(monkeypatch):
    sent = []
    upload = uploads.upload
    monkeypatch.setattr(uploads, "upload", lambda array, device: sent.append(array.nbytes) or upload(array, device))
    gc.collect()
    kept_before = len(uploads._kept)
    patches = Patches(noise(64, 64), Grid(side=2), noise(64, 64, seed=1))
    for layout in ([0, 1, 2, -1], [1, 0, -1, 3]):
        sent.clear()
        mosaic = patches.build(np.tile(layout, (20, 1)))
        assert np.array_equal(uploads.picture_builder(mosaic, "cpu")(slice(3, 9)), np.asarray(mosaic[3:9]))
    assert sum(sent) < 2000  # one picture has 12,288 bytes
    del patches, mosaic
    gc.collect()
    assert len(uploads._kept) == kept_before


def test_a_flat_colour_is_one_pixel_on_the_host_and_on_the_device():
    pixels = np.array([[1] * 3, [2] * 3, [3] * 3, [4] * 3, [9] * 3], dtype=np.uint8)
    slots = np.array([[0, 0], [1, 1]], dtype=np.uint8)
    mosaic = Mosaic(pixels, np.arange(4).reshape(2, 2), slots, np.array([[0, 4], [4, -2]]), np.array([[1, 0], [0, 1]]))
    expected = [[[1, 2], [9, 9]], [[9, 9], [1, 2]]]
    assert np.asarray(mosaic)[..., 0].tolist() == expected
    assert uploads.picture_builder(mosaic, "cpu")(slice(2))[..., 0].tolist() == expected


def test_a_bucket_holds_its_text_and_fits_the_window():
    assert {bucket_length(length, 512) for length in range(1, 513)} == {16, 32, 64, 128, 256, 512}
    assert all(length <= bucket_length(length, 600) <= 600 for length in range(1, 601))


def text_classifier(name, device="cpu"):
    return load_model(make_settings({"model": name, "engine": "torch", "device": device, "batch_size": 32}), None)


def short_texts(seed):
    return ["", *(tiny_networks.words(count, seed) for count in range(1, 9))]


@pytest.mark.parametrize(
    ("kind", "tokenizer", "config", "side"),
    [
        ("bert", "wordpiece", {}, "right"),
        ("roberta", "wordpiece", {}, "right"),
        ("gpt2", "byte-level", {"pad_token_id": 2}, "right"),  # its end token pads, and stands for an empty text
        ("gpt2", "byte-level", {"pad_token_id": None}, None),  # it reads the last place, and counts from the first
        ("llama", "byte-level", {"pad_token_id": None}, "left"),
        ("fnet", "wordpiece", {}, None),  # no mask reaches its Fourier transform
    ],
)
def test_padding_changes_no_texts_score(as_on_a_card, kind, tokenizer, config, side):
    name = tiny_networks.save_text_classifier(kind, tiny_networks.tokenizer(tokenizer), **config)
    model = text_classifier(name)
    network, _ = model.loaded()
    texts = [*short_texts(0), *short_texts(1), "not </s> good <pad>"]
    expected = []
    for fields in map(model.truncated_tokens, texts):
        expected.append(network(**dict(zip(model.tokens.vocabulary.names, torch.tensor(fields)[:, None], strict=True))))
    found = model.predict(texts, ignore_progress)
    np.testing.assert_allclose(found, torch.cat([own.logits for own in expected]), atol=2e-5)
    paddings = model._engine()._paddings.values()
    assert {padding and ("left" if padding.is_left else "right") for padding in paddings} == {side}


def test_several_inputs_texts_run_as_one_batch_and_a_token_without_an_embedding_never_reaches_it(as_on_a_card):
    model = text_classifier(tiny_networks.save_text_classifier("bert", tiny_networks.tokenizer()))
    inputs = [["the film", "not", "the the film not"], ["film", "not the film"], ["", "not not not not not"]]
    expected = [model.predict(texts, ignore_progress) for texts in inputs]
    engine = model._engine()
    shapes = []
    engine._network.register_forward_hook(lambda module, arguments, output: shapes.append(arguments[0].shape[::2]))
    futures = side_by_side(lambda texts: model.predict(texts, ignore_progress), inputs, engine._shared_batches.values)
    for future, own in zip(futures, expected, strict=True):
        np.testing.assert_allclose(future.result(), own, atol=1e-6)
    with pytest.raises(InputError, match="has only 300 tokens"):
        engine.predict([np.full((len(model.tokens.vocabulary.names), 3), 300)] * 2, ignore_progress)
    assert shapes == [(8, 16)]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
def test_a_card_gives_the_cpus_scores():
    mosaics = [shuffled(32, 48, 25, seed) for seed in range(8)]
    name = tiny_networks.save_text_classifier("bert", tiny_networks.tokenizer())
    scores = {}
    for device in ("cpu", "cuda"):
        engine = TorchEngine(picture_network(), device, "float32", make_settings({}))
        model = text_classifier(name, device)
        with ThreadPoolExecutor(8) as pool:
            pictures = [pool.submit(engine.predict, mosaic, ignore_progress) for mosaic in mosaics]
            texts = [pool.submit(model.predict, short_texts(seed), ignore_progress) for seed in range(8)]
        scores[device] = np.hstack([future.result().ravel() for future in pictures + texts])
    np.testing.assert_allclose(scores["cuda"], scores["cpu"], atol=1e-4)
