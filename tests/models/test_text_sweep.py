"""Text classifiers of many architectures and tokenizers, against transformers' own pipeline."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import peft
import pytest
import torch
import transformers

import rle_cli
from rle_cli.core import ignore_progress
from rle_cli.errors import InputError
from rle_cli.models.loading import load_model
from rle_cli.settings import make_settings
from tests.models.tiny_networks import pipeline_score, save_text_classifier, tokenizer, words

BARELY = {"method": "random", "engine": "torch", "target": 1}
SEQUENCE_TO_SEQUENCE = {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}


@pytest.mark.parametrize(
    ("model_type", "config", "kind", "options"),
    [
        ("bert", {}, "wordpiece", {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}),
        ("electra", {}, "wordpiece", {"truncation_side": "left"}),
        ("roberta", {"max_position_embeddings": 42}, "byte-level", {}),
        ("gpt2", {"pad_token_id": None}, "byte-level", {"truncation_side": "left", "padding_side": "left"}),
        ("xlm-roberta", {}, "sentencepiece", {}),
        ("deberta-v2", {"max_position_embeddings": 24, "position_biased_input": False}, "sentencepiece", {}),
        ("jamba", {"num_key_value_heads": 2}, "byte-level", {}),
        (
            "llama",
            {"max_position_embeddings": 24},
            "sentencepiece",
            {"truncation_side": "left", "padding_side": "left"},
        ),
        ("bart", SEQUENCE_TO_SEQUENCE | {"init_std": 0.3}, "sentencepiece", {}),
    ],
)
def test_texts_and_pairs_are_cut_as_the_pipeline_cuts_them(model_type, config, kind, options):
    name = save_text_classifier(model_type, tokenizer(kind, model_max_length=40, **options), **config)
    explainer = rle_cli.Explainer(name, **BARELY)
    pipeline = transformers.pipeline("text-classification", name, device="cpu", top_k=None, truncation=True)

    def expected(given):
        return pytest.approx({one["label"]: one["score"] for one in pipeline([given])[0]}["LABEL_1"], abs=1e-5)

    texts = [words(count, count) for count in (2, 9, 10, 11, 12, 13, 60, 61)]
    for text, found in zip(texts, explainer.explain(texts), strict=True):
        assert found.prediction == expected(text)
        assert ("window" in found.warning_codes) == (len(pipeline.tokenizer(text)["input_ids"]) > 40)
        assert text.endswith(found.text) if "truncation_side" in options else text.startswith(found.text)
        assert len(found.parts) < 20
    lengths = [(2, 3), (50, 2), (2, 50), (50, 40), (40, 50)]
    pairs = [{"text": words(first), "text_pair": words(second, 1)} for first, second in lengths]
    for pair, found in zip(pairs, explainer.explain(pairs), strict=True):
        assert found.prediction == expected(pair)
        assert len(found.parts) < 25


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_whole_window_is_explained_and_copies_may_outgrow_it(side):
    name = save_text_classifier("bert", tokenizer(model_max_length=12, truncation_side=side))
    fitting = " ".join(["the", "film"] * 5)
    found = rle_cli.explain(f"not {fitting} not", name, **BARELY)
    assert len(found.parts) == 10
    assert f"its {'last' if side == 'left' else 'first'} {len(found.text)} of" in found.warnings[0]
    # The cut falls within the long word, and shuffles with replacement repeat it.
    text = "the film unconvincing not the"
    for options in ({"method": "rle-paper", "permutations": 40}, {"method": "ig", "steps": 4}):
        found = rle_cli.explain(text, name, **BARELY | options)
        assert "unconvincing" in found.parts
        assert found.prediction == pytest.approx(pipeline_score(name, text), abs=1e-5)


def test_a_filled_template_is_cut_as_one_text():
    name = save_text_classifier("bert", tokenizer(model_max_length=30))
    given = {"second": words(30), "first": words(3, 1)}
    found = rle_cli.explain(given, name, template="the {first} , {second} not good", **BARELY)
    filled = f"the {given['first']} , {given['second']} not good"
    assert found.prediction == pytest.approx(pipeline_score(name, filled), abs=1e-5)
    assert len(found.parts) < 12
    with pytest.raises(InputError, match="fixed text that alone fills"):
        rle_cli.explain("good", name, template=words(30) + " {text}", **BARELY)


def test_a_live_adapter_that_cannot_be_merged_keeps_room_for_its_tokens():
    name = save_text_classifier("bert", tokenizer(), max_position_embeddings=20)
    base = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    adapted = peft.get_peft_model(base, peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=4)).eval()
    tokens = tokenizer()(words(30), truncation=True, max_length=16, return_tensors="pt")
    expected = adapted(**tokens).logits.softmax(1)[0, 1].item()
    assert rle_cli.explain(words(30), adapted, **BARELY).prediction == pytest.approx(expected, abs=1e-5)


def save_big_bird(block_size):
    """It attends sparsely past 11 blocks, and after one shorter text never again."""
    return save_text_classifier("big_bird", tokenizer(), block_size=block_size, num_hidden_layers=2, sep_token_id=2)


def test_a_network_that_adapts_itself_to_a_short_text_still_scores_a_long_one_afresh():
    name = save_big_bird(block_size=4)
    texts = ["not bad", words(40)]
    found = rle_cli.Explainer(name, **BARELY).explain(texts)
    assert [one.prediction for one in found] == pytest.approx([pipeline_score(name, text) for text in texts], abs=1e-6)


@pytest.mark.slow
def test_a_conversion_that_is_wrong_for_some_lengths_gives_way():
    name = save_big_bird(block_size=16)
    found = rle_cli.explain(words(100), name, method="random", target=1)
    assert found.environment.engine == "torch"
    assert found.prediction == pytest.approx(pipeline_score(name, words(100)), abs=1e-6)


@pytest.mark.slow
def test_each_text_gets_its_engine_by_its_own_length_and_a_warm_start_imports_no_torch():
    name = save_big_bird(block_size=64)
    short, long = "not bad", words(300)
    expected = {text: pipeline_score(name, text) for text in (short, long)}
    for texts in ([long, short, long], [short, long]):
        for text, found in zip(texts, rle_cli.Explainer(name, method="random", target=1).explain(texts), strict=True):
            assert found.environment.engine == ("openvino" if text == short else "torch")
            assert found.prediction == pytest.approx(expected[text], abs=1e-5)
    model = load_model(make_settings({"model": name}), None)
    logits = torch.tensor(model.predict([long, short, long], ignore_progress))
    assert logits.softmax(1)[:, 1].tolist() == pytest.approx([expected[t] for t in (long, short, long)], abs=1e-5)

    script = (
        f"import json, sys, rle_cli; found = rle_cli.explain({short!r}, {name!r}, method='random', target=1, "
        "device='cpu'); print(json.dumps([found.prediction, [*{'torch', 'transformers'} & set(sys.modules)]]))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert json.loads(printed) == [pytest.approx(expected[short], abs=1e-5), []]


def test_a_damaged_copy_of_the_tokenizer_is_rebuilt(monkeypatch):
    monkeypatch.setenv("RLE_CACHE_DIR", "cache")
    name = save_text_classifier("bert", tokenizer())
    expected = pipeline_score(name, "not the film")
    rle_cli.explain("not the film", name, **BARELY)
    (stored,) = Path("cache/cards").glob("*/value.json")
    good = stored.read_text()
    stored.write_text(good.replace('\\"film\\"', '\\"fill\\"'))
    assert stored.read_text() != good
    assert rle_cli.explain("not the film", name, **BARELY).prediction == pytest.approx(expected, abs=1e-5)
    assert stored.read_text() == good


def test_a_texts_score_does_not_depend_on_its_batch():
    name = save_text_classifier("llama", tokenizer("byte-level", padding_side="left"), pad_token_id=None)
    model = load_model(make_settings({"model": name, "engine": "torch"}), None)
    texts = ["good", words(9), "", "dull", "not bad"]
    alone = np.vstack([model.predict([text], ignore_progress) for text in texts])
    assert model.predict(texts, ignore_progress) == pytest.approx(alone, abs=1e-5)
