import numpy as np
import pytest
import torch
import transformers

import rle_cli
from rle_cli.core import ignore_progress
from rle_cli.errors import UsageError
from rle_cli.models.loading import load_model
from rle_cli.settings import make_settings
from tests.support import DISTILBERT

TEXT = "It wasn’t dull, honestly!"
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.5}


def saved(config, tokenizer=DISTILBERT, **tokenizer_options):
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained("own")
    transformers.AutoTokenizer.from_pretrained(tokenizer, **tokenizer_options).save_pretrained("own")
    return "own"


def assert_equals_pipeline(name):
    expected = transformers.pipeline("text-classification", name, device="cpu")(TEXT)[0]
    found = rle_cli.explain(TEXT, name, permutations=20)
    assert found.target.label == expected["label"]
    assert found.prediction == pytest.approx(expected["score"], abs=1e-5)
    return found


def test_distilbert_equals_its_pipeline():
    assert assert_equals_pipeline(DISTILBERT).model.revision != "unknown"


@pytest.mark.parametrize(
    ("labels", "problem", "scale"),
    [
        (3, None, "log-odds"),
        (1, None, "log-odds"),
        (3, "multi_label_classification", "log-odds"),
        (1, "regression", "raw"),
    ],
)
def test_a_fine_tuned_folder_of_each_kind_equals_its_pipeline(labels, problem, scale):
    config = transformers.BertConfig(num_labels=labels, problem_type=problem, intermediate_size=16, **TINY)
    assert assert_equals_pipeline(saved(config)).scale == scale


def test_a_decoder_without_a_pad_token_does_not_depend_on_its_batch():
    name = saved(
        transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, initializer_range=0.5),
        "distilbert/distilgpt2",
        padding_side="left",
    )
    assert_equals_pipeline(name)
    model = load_model(make_settings({"model": name}), "text")
    texts = ["good", "a much longer text than that", "", "bad", "not bad"]
    alone = np.vstack([model.predict([text], ignore_progress) for text in texts])
    assert model.predict(texts, ignore_progress) == pytest.approx(alone, abs=1e-4)


def test_a_long_text_is_cut_to_the_window_before_shuffling():
    config = transformers.RobertaConfig(max_position_embeddings=34, intermediate_size=16, **TINY)
    found = rle_cli.explain(
        "a dull and unconvincing film " * 30, saved(config, model_max_length=int(1e30)), permutations=60
    )
    assert found.model.preprocessing["window"] == 32
    assert 15 < len(found.parts) < 30
    assert set(found.parts) == {"a", "dull", "and", "unconvincing", "film"}
    assert "longer than the model's window" in found.warnings[0]


def test_a_checkpoint_without_a_head_is_refused():
    transformers.BertModel(transformers.BertConfig(intermediate_size=16, **TINY)).save_pretrained("bare")
    with pytest.raises(UsageError, match="no trained classifier head"):
        rle_cli.explain(TEXT, "bare")


def test_the_mask_reference_uses_the_tokenizers_token():
    pipeline = transformers.pipeline("text-classification", DISTILBERT, device="cpu", top_k=None)
    expected = {entry["label"]: entry["score"] for entry in pipeline("[MASK] [MASK]")[0]}
    found = rle_cli.explain("not bad", pipeline.model, method="ime", reference="mask")
    assert found.baseline == pytest.approx(expected[found.target.label], abs=1e-5)
