"""Language models, pairs of texts and zero-shot classifiers, against transformers' own answers."""

import functools
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import rle_cli
from rle_cli.core import ignore_progress
from rle_cli.errors import RleError
from rle_cli.models.loading import load_model
from rle_cli.settings import make_settings
from tests.support import CAT, DISTILBERT

pytestmark = pytest.mark.slow

SMOL, FLAN = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
TEMPLATE = "{context}\nWhere does Mia live?"
CONTEXT = {"context": "Tom likes tea. Mia lives in Oslo. It rains a lot."}
ANSWER = "In Oslo. It is cold."


@functools.cache
def hub_tokenizer(name):
    return transformers.AutoTokenizer.from_pretrained(name)


def tiny(config, tokenizer=SMOL):
    torch.manual_seed(0)
    config.vocab_size, config.initializer_range = 50_257, 0.5
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained("own")
    hub_tokenizer(tokenizer).save_pretrained("own")
    return "own"


def plainly(name, prompt, answer, tokenizer=SMOL):
    """The log-probabilities of the answer's tokens, from one forward pass with no cache."""
    tokenizer = hub_tokenizer(tokenizer)
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    before, tokens = (tokenizer(text)["input_ids"] for text in (prompt, answer))
    with torch.no_grad():
        logits = network(torch.tensor([before + tokens]), use_cache=False).logits[0, len(before) - 1 : -1]
    return logits.log_softmax(1)[range(len(tokens)), tokens].numpy()


@pytest.mark.parametrize(
    ("config", "tokenizer", "reuses"),
    [
        (transformers.LlamaConfig(**TINY), SMOL, True),
        (transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2), "distilbert/distilgpt2", True),
        (transformers.MistralConfig(sliding_window=4, num_key_value_heads=2, **TINY), SMOL, False),
    ],
    ids=["chat", "plain", "sliding window"],
)
def test_scores_through_the_cache_equal_plain_forward_passes(config, tokenizer, reuses):
    name = tiny(config, tokenizer)
    start = "a b c " * 20  # long enough to outweigh the checks of the cache
    prompts = [f"{start}d e f g", f"{start}x", f"{start}d e f g h", "z", f"{start}d e f g"]
    model = load_model(make_settings({"model": name}), None)
    scores = model.for_input(prompts, ANSWER).predict(prompts, ignore_progress)
    for prompt, (whole, first, second) in zip(prompts, scores, strict=True):
        tokens = plainly(name, prompt, ANSWER if tokenizer == SMOL else f" {ANSWER}", tokenizer)
        assert [whole, first, second] == pytest.approx([tokens.sum(), tokens[:-4].sum(), tokens[-4:].sum()], abs=1e-3)
    afresh = sum(len(model._prompt_tokens(prompt)) + len(tokens) - 1 for prompt in prompts)
    assert (model.tokens_read < 0.85 * afresh) == reuses


def test_an_instruction_models_own_answer_rests_on_its_source(rle):
    Path("t.jsonl").write_text('{"context": "Tom likes tea. Mia lives in Oslo. It rains a lot."}')
    run = ("t.jsonl", "--column", "context", "--template", TEMPLATE, "--model", SMOL, "--permutations", 100)
    record = rle("explain", *run, "--answer-tokens", 14, "--json").record
    assert "Oslo" in record["answer"]
    assert record["prediction"] == pytest.approx(plainly(SMOL, record["text"], record["answer"]).sum(), abs=1e-3)
    assert record["parts"][np.argmax(record["attributions"])] == "Mia lives in Oslo."
    removal, kept = record["checks"]
    assert (removal["members"], removal["found"], 1 in kept["members"]) == ([1], True, True)


def test_an_encoder_decoder_equals_its_own_loss_and_an_answer_may_need_no_context():
    found = rle_cli.explain(CONTEXT, FLAN, template=TEMPLATE)
    tokenizer, network = (
        kind.from_pretrained(FLAN) for kind in (transformers.AutoTokenizer, transformers.AutoModelForSeq2SeqLM)
    )
    labels = tokenizer(found.answer, add_special_tokens=False, return_tensors="pt")["input_ids"]
    loss = network(**tokenizer(found.text, return_tensors="pt"), labels=labels).loss.item()
    assert ("Oslo" in found.answer, found.prediction) == (True, pytest.approx(-loss * labels.numel(), abs=1e-3))
    other = rle_cli.explain(CONTEXT, FLAN, template="{context}\nTranslate to German: Thank you", answer="Danke")
    assert "does not rest on the context" in other.summary
    assert "does not rest" not in found.summary


def test_each_sentence_of_an_answer_is_explained_stored_and_evaluated(rle):
    Path("t.csv").write_text(f"context,reply\n{CONTEXT['context']},{ANSWER}\n")
    run = ("t.csv", "--column", "context", "--template", TEMPLATE, "--answer-column", "reply")
    run += ("--model", tiny(transformers.LlamaConfig(**TINY)), "--permutations", 100)
    record = rle("explain", *run, "--json").record
    first, second = record["answer_sentences"]
    assert (first["text"], second["text"]) == ("In Oslo.", "It is cold.")
    assert np.add(first["attributions"], second["attributions"]) == pytest.approx(record["attributions"])
    alone = rle("explain", *run, "--target", 2, "--no-pictures", "--out", "second", "--json").record
    assert (alone["prediction"], alone["attributions"]) == (second["prediction"], second["attributions"])
    assert "1 reused" not in rle("explain", *run, "--seed", 1, "--no-pictures", "--out", "again").err
    assert [rle(*command).status for command in (("diff", "rle-out", "again"), ("report", "rle-out"))] == [0, 0]
    ours, _ = rle("evaluate", *run, "--methods", "rle,random", "--no-pair-checks", "--json").records
    assert None not in (ours["lds"], ours["drop_1"], ours["drop_3"], ours["drop_5"])
    assert "reused" in rle("explain", *run).out


def test_a_context_past_the_window_is_cut_with_a_warning_or_refused():
    name, context = tiny(transformers.LlamaConfig(max_position_embeddings=128, **TINY)), "It rains a lot. " * 30
    found = rle_cli.explain({"context": context}, name, template=TEMPLATE, answer="No", permutations=12)
    assert (found.warning_codes[0], found.text.endswith("Mia live?"), len(found.parts) < 10) == ("window", True, True)
    with pytest.raises(RleError, match="longer than the model's window"):
        rle_cli.explain(context, name)
    with pytest.raises(RleError, match="join them with --template"):
        rle_cli.explain("a", name, pair="b")


@pytest.mark.parametrize(
    ("name", "engine"),
    # DeBERTa takes three times as long to convert.
    [("cross-encoder/nli-deberta-v3-xsmall", "torch"), ("cross-encoder/ms-marco-MiniLM-L6-v2", "auto")],
)
def test_a_pair_equals_its_pipeline(name, engine):
    texts = {"text": "A man sleeps.", "text_pair": "A man runs."}
    expected = transformers.pipeline("text-classification", name, device="cpu")(texts)
    found = rle_cli.explain(texts["text"], name, pair=texts["text_pair"], permutations=20, engine=engine)
    assert (found.target.label, found.prediction) == (expected["label"], pytest.approx(expected["score"], abs=1e-5))


@pytest.mark.parametrize("kind", ["CLIP", "Siglip"])
def test_a_zero_shot_classifier_equals_its_pipeline(kind):
    torch.manual_seed(0)
    towers = {
        "text_config": TINY | {"max_position_embeddings": 64, "eos_token_id": 102},
        "vision_config": TINY | {"image_size": 32, "patch_size": 8},
    }
    transformers.AutoModel.from_config(getattr(transformers, f"{kind}Config")(**towers)).save_pretrained("own")
    inputs = {"model_max_length": 64, "model_input_names": ["input_ids", "attention_mask"]}
    transformers.AutoTokenizer.from_pretrained(DISTILBERT, **inputs).save_pretrained("own")
    size = {"height": 32, "width": 32}
    getattr(transformers, f"{kind}ImageProcessor")(size=size, crop_size=size).save_pretrained("own")
    for labels in (["cat", "old dog"], ["tiger", "cat", "car"]):
        expected = transformers.pipeline("zero-shot-image-classification", "own", device="cpu")(
            Image.open(CAT), labels
        )[0]
        found = rle_cli.explain(CAT, "own", labels=labels, permutations=12, grid=2, engine="torch")
        assert (found.target.label, found.prediction) == (expected["label"], pytest.approx(expected["score"], abs=1e-5))
    with pytest.raises(RleError, match="no classes of its own"):
        rle_cli.explain(CAT, "own")


def test_a_language_models_adapter_is_merged_into_its_base():
    import peft

    base = transformers.AutoModelForCausalLM.from_pretrained(tiny(transformers.LlamaConfig(**TINY)))
    tuned = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False))
    tuned.save_pretrained("adapter")
    tuned.merge_and_unload().save_pretrained("merged")
    found = rle_cli.explain("Tom likes tea. It rains.", "./adapter", answer="Tea", permutations=10).prediction
    merged, untuned = (plainly(name, "Tom likes tea. It rains.", "Tea").sum() for name in ("merged", "own"))
    assert abs(found - merged) < 1e-3 < abs(found - untuned)


def test_a_template_that_an_image_model_would_never_see_is_refused():
    with pytest.raises(RleError, match="--template goes with texts"):
        rle_cli.explain(CAT, "resnet18", template="a {text}")
