"""PEFT adapters' folders, against the adapted models that wrote them."""

import json
from pathlib import Path

import peft
import pytest
import torch
import transformers

import rle_cli
from rle_cli.errors import UsageError
from rle_cli.models.sources.huggingface.adapter_folder import AdapterFolder
from rle_cli.models.sources.huggingface.merging import merged_if_equal
from tests.models import tiny_writers as tiny

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning:peft")]

PROMPTS = ["mia lives in oslo. it is", "mia lives in", "mia"]
CAUSAL, SEQ2SEQ = {"task_type": "CAUSAL_LM"}, {"task_type": "SEQ_2_SEQ_LM"}


def lora(**options):
    return peft.LoraConfig(init_lora_weights=False, **options)


def adapt(base, config):
    adapted = peft.get_peft_model(base, config).eval()
    adapted.save_pretrained("adapter")
    return adapted


def reloaded(network):
    return type(network).from_pretrained("own")


WRITERS = {
    "lora": ("llama", lambda: lora(**CAUSAL)),
    "no task type": ("llama", lora),
    "dora": ("llama", lambda: lora(**CAUSAL, use_dora=True)),
    "tied head": ("gpt2", lambda: lora(**CAUSAL, target_modules=["c_attn", "lm_head"])),
    "tied embeddings": ("gpt2", lambda: lora(**CAUSAL, target_modules=["wte"])),
    "activated lora": ("llama", lambda: lora(**CAUSAL, alora_invocation_tokens=[12, 4])),
    "ia3": ("llama", lambda: peft.IA3Config(**CAUSAL, init_ia3_weights=False)),
    "prompt tuning": ("llama", lambda: peft.PromptTuningConfig(**CAUSAL, num_virtual_tokens=2)),
    "prefix tuning": ("llama", lambda: peft.PrefixTuningConfig(**CAUSAL, num_virtual_tokens=2)),
    "t5 lora": ("t5", lambda: lora(**SEQ2SEQ)),
    "bart prefix tuning": ("bart", lambda: peft.PrefixTuningConfig(**SEQ2SEQ, num_virtual_tokens=2)),
    "bart prompt tuning": ("bart", lambda: peft.PromptTuningConfig(**SEQ2SEQ, num_virtual_tokens=2)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_an_adapted_language_model_answers_and_scores_as_peft_does(kind):
    architecture, make_config = WRITERS[kind]
    tokenizer = tiny.byte_level()
    adapted = adapt(reloaded(tiny.save(architecture, tokenizer, suppress_tokens=[0, 1, 2, 3])), make_config())
    prompts = [tiny.encode(tokenizer, prompt) for prompt in PROMPTS]
    tokens, expected = tiny.generated(adapted, prompts[0], 4)
    start = [adapted.config.decoder_start_token_id] if architecture in ("t5", "bart") else None
    others = [tiny.in_one_pass(adapted, prompt, tokens, start) for prompt in prompts[1:]]
    found = tiny.scores(tiny.load("./adapter", answer_tokens=4), PROMPTS)
    assert found == pytest.approx([sum(expected), *others], abs=1e-3)


@pytest.mark.parametrize(("kind", "is_merged"), [("lora", True), ("tied head", False)])
def test_a_merge_is_kept_only_where_it_changes_nothing(kind, is_merged):
    architecture, make_config = WRITERS[kind]
    adapt(reloaded(tiny.save(architecture, tiny.byte_level())), make_config())
    assert isinstance(merged_if_equal(AdapterFolder("adapter").load), peft.PeftModel) != is_merged


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
@pytest.mark.parametrize("multiple", [None, 64])
def test_added_tokens_are_loaded(architecture, multiple):
    tokenizer = tiny.byte_level()
    base = reloaded(tiny.save(architecture, tokenizer))
    tokenizer.add_tokens(["<new>"])
    base.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=multiple, mean_resizing=False)
    adapted = adapt(base, lora(**CAUSAL))
    tokenizer.save_pretrained("adapter")
    expected = tiny.in_one_pass(adapted, *(tiny.encode(tokenizer, text) for text in ("a <new> b", " no")))
    assert tiny.scores(tiny.load("./adapter"), ["a <new> b"], "no") == pytest.approx([expected], abs=1e-4)


def classifier(config, **head):
    tokenizer = tiny.sentencepiece(model_input_names=["input_ids", "attention_mask"])
    torch.manual_seed(0)
    encoder = transformers.BertConfig(vocab_size=len(tokenizer), max_position_embeddings=32, **tiny.DECODER)
    transformers.BertModel(encoder).save_pretrained("own")
    tokenizer.save_pretrained("own")
    adapted = adapt(transformers.AutoModelForSequenceClassification.from_pretrained("own", **head), config)
    return adapted, adapted(**tokenizer("not bad", return_tensors="pt")).logits[0].detach()


def explained(text="not bad", **options):
    return rle_cli.explain(text, "./adapter", method="random", engine="torch", target=0, **options)


@pytest.mark.parametrize(
    ("problem_type", "labels", "function", "unstated"),
    [
        ("multi_label_classification", "xyz", torch.sigmoid, lambda logits: logits.softmax(0)),
        ("single_label_classification", "xy", lambda logits: logits.softmax(0), lambda logits: logits.softmax(0)),
        ("regression", "x", torch.clone, torch.clone),
    ],
)
def test_the_problem_type_comes_from_a_config_beside_it_or_is_said_to_be_assumed(
    problem_type, labels, function, unstated
):
    adapted, logits = classifier(lora(task_type="SEQ_CLS"), problem_type=problem_type, id2label=dict(enumerate(labels)))
    assumed = explained()
    assert assumed.prediction == pytest.approx(unstated(logits)[0].item(), abs=1e-5)
    assert "assumed-scores" in assumed.warning_codes
    adapted.config.save_pretrained("adapter")
    stated = explained()
    assert (stated.target.label, stated.prediction) == ("x", pytest.approx(function(logits)[0].item(), abs=1e-5))
    assert "assumed-scores" not in stated.warning_codes


@pytest.mark.parametrize("kind", [peft.PromptTuningConfig, peft.PrefixTuningConfig])
def test_a_classifier_with_virtual_tokens_has_room_for_them(kind):
    _, logits = classifier(kind(task_type="SEQ_CLS", num_virtual_tokens=4))
    assert explained().prediction == pytest.approx(logits.softmax(0)[0].item(), abs=1e-5)
    assert "window" in explained("a " * 29).warning_codes


def test_the_revision_changes_with_the_base_model():
    network = tiny.save("llama", tiny.byte_level())
    adapt(reloaded(network), lora(**CAUSAL))
    before = AdapterFolder("adapter").revision
    network.lm_head.weight.data += 1
    network.save_pretrained("own")
    assert AdapterFolder("adapter").revision != before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target_modules": ["k_proj"]}, "does not fit its base model"),
        ({"base_model_name_or_path": "./gone"}, "which is not here"),
        ({"task_type": "TOKEN_CLS"}, "not for classifying or writing"),
        ({"task_type": "SEQ_CLS"}, "no trained classifier head"),
    ],
)
def test_an_adapter_that_would_not_be_the_trained_model_is_refused(change, message):
    adapt(reloaded(tiny.save("llama", tiny.byte_level())), lora(**CAUSAL))
    path = Path("adapter/adapter_config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UsageError, match=message):
        tiny.load("./adapter")
