"""An answer is scored on the tokens that the model writes, in their place: tiny models against transformers."""

from pathlib import Path

import pytest
import torch
import transformers

import rle_cli
from rle_cli.core import ignore_progress
from rle_cli.errors import InputError, UsageError
from rle_cli.modalities.text.template import Template
from rle_cli.models.language.base import continued
from tests.models import tiny_writers as tiny
from tests.models.tiny_writers import BOS, CHAT, EOS, PAD, byte_level, sentencepiece

pytestmark = [pytest.mark.slow, pytest.mark.thorough]

PROMPTS = ["mia lives in oslo. it is", "mia lives in", "mia lives in oslo. tom likes tea. it is", "it is", "mia"]
TOKENIZERS = {
    "byte-level": byte_level,
    "sentencepiece": sentencepiece,
    "left-truncating": lambda: byte_level(truncation_side="left", padding_side="left", model_max_length=64),
    "byte-level chat": lambda: byte_level(chat_template=CHAT),
    "sentencepiece chat": lambda: sentencepiece(chat_template=CHAT),
}
COUNT = 6


def close(expected):
    return pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
@pytest.mark.parametrize("kind", TOKENIZERS)
def test_the_own_answer_and_its_score_are_those_of_generate(architecture, kind):
    tokenizer = TOKENIZERS[kind]()
    network = tiny.save(architecture, tokenizer, suppress_tokens=[PAD, BOS], min_new_tokens=3, repetition_penalty=1.5)
    tokens, expected = tiny.generated(network, tiny.encode(tokenizer, PROMPTS[0]), COUNT)
    answered = tiny.load(answer_tokens=COUNT).for_input(PROMPTS, None)
    assert answered._reply.is_stepwise == (architecture == "xlnet")  # the slow way, which would hide a wrong quick one
    untouched, *others = answered.predict(PROMPTS, ignore_progress)[:, 0]
    assert answered.answer == tokenizer.decode(tokens, skip_special_tokens=True).rstrip()
    assert untouched == close(sum(expected))
    if architecture != "xlnet":  # it has no teacher forcing
        start = (
            [network.config.decoder_start_token_id] if network.config.model_type in ("t5", "bart", "marian") else None
        )
        assert others == close(
            [tiny.in_one_pass(network, tiny.encode(tokenizer, p), tokens, start) for p in PROMPTS[1:]]
        )


def test_a_list_of_end_tokens_and_stop_strings_end_the_answer():
    tokenizer = byte_level()
    network = tiny.save("llama", tokenizer, no_repeat_ngram_size=1)
    tokens, expected = tiny.generated(network, tiny.encode(tokenizer, PROMPTS[0]), COUNT)
    stop = tokenizer.decode(tokens[3])
    for kept, generation in ((3, {"eos_token_id": [EOS, tokens[3]]}), (4, {"stop_strings": [stop]})):
        tiny.save("llama", tokenizer, no_repeat_ngram_size=1, **generation)
        answered = tiny.load(answer_tokens=COUNT).for_input(PROMPTS, None)
        assert (answered.answer, answered.notices) == (tokenizer.decode(tokens[:kept]).rstrip(), ())
        assert answered.predict(PROMPTS[:1], ignore_progress)[0, 0] == close(sum(expected[:kept]))


def test_forced_tokens_are_context_and_not_scored():
    tokenizer = sentencepiece("<s> $A </s>")
    tokenizer.add_special_tokens({"additional_special_tokens": ["<de>"]})
    german = tokenizer.convert_tokens_to_ids("<de>")
    network = tiny.save("bart", tokenizer, forced_bos_token_id=german, forced_eos_token_id=EOS)
    prompt = tiny.encode(tokenizer, PROMPTS[0])
    tokens, expected = tiny.generated(network, prompt, COUNT)
    model = tiny.load(answer_tokens=COUNT)
    assert (tokens[0], tiny.scores(model, PROMPTS)[0]) == (german, close(sum(expected[1:])))
    assert [notice.code for notice in model.for_input(PROMPTS, None).notices] == ["answer-cut"]
    given = tokenizer.convert_tokens_to_ids(["▁j", "a"])
    assert tiny.scores(model, PROMPTS, "ja")[0] == close(tiny.in_one_pass(network, prompt, given, [EOS, german]))
    tiny.save("bart", tokenizer)
    assert tiny.scores(tiny.load(), PROMPTS, "ja")[0] == close(tiny.in_one_pass(network, prompt, given, [EOS, BOS]))


# As Llama 2's, it has a space before the assistant's text.
INST = "[{{ messages[0].content }}]{% if messages[1] %}{{ ' ' + messages[1].content }}{% endif %}"


@pytest.mark.parametrize(
    ("make", "template", "prompt", "answer", "read", "written"),
    [
        (byte_level, None, "in", "no", "i n", "Ġn o"),
        (byte_level, None, "in", ", no", "i n", ", Ġn o"),
        (byte_level, None, "$", "40", "$", "4 0"),
        (byte_level, None, "a: ", "no", "a :", "Ġn o"),
        (byte_level, None, "a:", "\nno", "a :", "Ċ n o"),
        (byte_level, None, "a", "é", "a", "Ġ Ã ©"),
        (sentencepiece, None, "a\n", "no", "<s> ▁a \n", "n o"),
        (sentencepiece, None, "a", "no", "<s> ▁a", "▁n o"),
        (sentencepiece, None, "<s>a", "no", "<s> a", "▁n o"),
        (sentencepiece, CHAT, "b", "no", "<s> u : \n b </s> a : \n", "n o"),
        (byte_level, INST, "b", "no", "[ b ]", "Ġn o"),
    ],
)
def test_a_given_answer_is_tokenised_in_its_place(make, template, prompt, answer, read, written):
    tokenizer = make(chat_template=template)
    network = tiny.save("llama", tokenizer)
    read, written = (tokenizer.convert_tokens_to_ids(pieces.split(" ")) for pieces in (read, written))
    assert tiny.scores(tiny.load(), [prompt], answer) == close([tiny.in_one_pass(network, read, written)])


def test_an_answer_outside_the_vocabulary_is_refused():
    tiny.save("llama", sentencepiece())
    with pytest.raises(InputError, match="the model cannot write"):
        tiny.scores(tiny.load(), PROMPTS, "好")


def test_each_token_counts_for_its_own_sentence():
    tokenizer = byte_level()
    network = tiny.save("llama", tokenizer)
    found = tiny.load().for_input(["a"], "é!\n\né b").predict(["a"], ignore_progress)
    prompt, first, whole = (tiny.encode(tokenizer, text) for text in ("a", " é!\n\n", " é!\n\né b"))
    first, whole = (tiny.in_one_pass(network, prompt, tokens) for tokens in (first, whole))
    assert found[0] == close([whole, first, whole - first])


@pytest.mark.parametrize(
    ("prompt", "answer", "has_space"),
    [
        ("lives in", "Oslo", True),
        ("Answer:", "42", True),
        ("[/INST]", "Yes", True),
        ('He said "no."', "Then", True),
        ("It is", ".5", True),
        ("It is", '"good"', True),
        ("Oslo", ", Norway", False),
        ("Mia", "'s cat", False),
        ("It costs $", "40", False),
        ('She said: "', "No", False),
        ('{"city":"', "Oslo", False),
        ("assistant\n", "Oslo", False),
        ("<|assistant|>", "Oslo", False),
        ("她住在", "奥斯陆", False),
        ("", "Oslo", False),
    ],
)
def test_a_space_stands_only_where_a_writer_would_put_one(prompt, answer, has_space):
    assert continued(prompt, answer) == (f" {answer}" if has_space else answer)


@pytest.mark.parametrize(
    ("body", "in_file", "kept"),
    [
        ("{text}\nAnswer:", "\n", ""),
        ("{text}\nAnswer:", "\n\n", "\n"),
        ("<context>\n{text}\n</context>", "\n", ""),
        ("[INST] {text} [/INST]", "\n", ""),
        ("<|user|>{text}<|end|><|assistant|>", "\n", ""),
        ("### Question: {text}\n### Answer:", "\n", ""),
        ("<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant", "\n", "\n"),
        ("<start_of_turn>user\n{text}<end_of_turn>\n<start_of_turn>model", "\n", "\n"),
        ("user<|end_header_id|>\n\n{text}<|eot_id|><|start_header_id|>assistant<|end_header_id|>", "\n\n", "\n\n"),
        ("### Instruction:\n{text}\n\n### Response:", "\n", "\n"),
    ],
)
def test_a_template_file_keeps_the_line_breaks_of_a_chat_format_but_not_an_editors(body, in_file, kept):
    Path("template.txt").write_text(body + in_file)
    assert Template.read("template.txt").text == body + kept


def thinker(template):
    tokenizer = byte_level(chat_template=template)
    tokenizer.add_tokens(["<think>", "</think>"])
    return tokenizer, tokenizer.convert_tokens_to_ids("<think>")


@pytest.mark.parametrize(
    ("ending", "closed"),
    [
        ("{% if enable_thinking is false %}<think></think>{% endif %}", "<think></think>"),
        ("{{ '<think>\n' }}", "<think>\n\n</think>\n\n"),
        ("{% if messages[1] %}<think></think>{{ messages[1].content }}{% endif %}", "<think></think>"),
    ],
    ids=["switch", "always open", "closed in a finished chat"],
)
def test_a_thinking_block_is_closed_before_the_answer(ending, closed):
    tokenizer, _ = thinker("{{ messages[0].content }}</s>" + ending)
    network = tiny.save("qwen3", tokenizer)
    prompt = tokenizer(f"mia</s>{closed}")["input_ids"]
    model = tiny.load(answer_tokens=COUNT)
    assert tiny.scores(model, ["mia"]) == close([sum(tiny.generated(network, prompt, COUNT)[1])])
    assert tiny.scores(model, ["mia"], "no") == close([tiny.in_one_pass(network, prompt, tokenizer("no").input_ids)])
    assert "thinking was turned off" in model.notices[0].message


def test_a_model_that_opens_a_block_by_itself_has_it_closed_or_is_refused():
    tokenizer, opening = thinker("{{ messages[0].content }}:")
    colon = tokenizer.convert_tokens_to_ids(":")
    network = tiny.save("qwen3", tokenizer, sequence_bias=[[[colon, opening], 100.0]])
    prompt = tokenizer("mia:<think>\n\n</think>\n\n")["input_ids"]
    expected = tiny.in_one_pass(network, prompt, tokenizer("no").input_ids)
    assert tiny.scores(tiny.load(), ["mia"], "no") == close([expected])
    tiny.save("qwen3", tokenizer, sequence_bias=[[[opening], 100.0]])
    with pytest.raises(InputError, match="think aloud"):
        tiny.scores(tiny.load(), ["mia"])


@pytest.mark.parametrize("architecture", ["llama", "phi3", "mamba", "gemma2"])
@pytest.mark.parametrize("answer", ["q", "q r s"])
def test_reuse_gives_what_plain_passes_give_in_any_order_of_sizes(architecture, answer):
    tokenizer = byte_level()
    network = tiny.save(architecture, tokenizer)
    short, long = ["a b c", "a b c d e", "a b x", "z"], ["a b c d e f g h i j k l m n o", "a b c d e f g h i j k l m"]
    model = tiny.load()
    for batches in ([short, long, short], [long, short]):
        answered = model.for_input(batches[0], answer)
        for batch in batches:
            tokens = tokenizer(f" {answer}")["input_ids"]
            expected = [tiny.in_one_pass(network, tiny.encode(tokenizer, prompt), tokens) for prompt in batch]
            assert answered.predict(batch, ignore_progress)[:, 0] == close(expected)


def test_a_network_with_no_teacher_forcing_scores_a_given_answer_as_generate_does():
    tokenizer = byte_level(chat_template=CHAT)
    network = tiny.save("xlnet", tokenizer, suppress_tokens=list(range(4)) + list(range(30, len(tokenizer))))
    tokens, expected = tiny.generated(network, tiny.encode(tokenizer, "mia"), 3)
    assert tiny.scores(tiny.load(), ["mia"], tokenizer.decode(tokens)) == close([sum(expected)])


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "t5"])
def test_model_tokens_counts_what_was_read_and_depends_on_no_other_input(architecture, monkeypatch):
    tokenizer = byte_level()
    tiny.save(architecture, tokenizer, suppress_tokens=[PAD, BOS, EOS])
    model = tiny.load(answer_tokens=3)
    embedded = []
    embed = torch.nn.functional.embedding

    def counting(ids, table, *arguments):
        if len(table) == len(tokenizer):
            embedded.append(ids.numel())
        return embed(ids, table, *arguments)

    monkeypatch.setattr(torch.nn.functional, "embedding", counting)
    prompts = ["mia lives in oslo. " * 4 + letter for letter in tiny.LETTERS]
    runs = []
    for batch in (prompts, PROMPTS, prompts):
        embedded.clear()
        answered = model.for_input(batch, None)
        runs.append((answered.predict(batch, ignore_progress).tolist(), answered.tokens_read))
        assert runs[-1][1] == sum(embedded)
    assert runs[0] == runs[2]
    afresh = sum(len(tiny.encode(tokenizer, prompt)) for prompt in prompts)
    assert (runs[0][1] < afresh / 4) == (architecture == "llama")


def test_a_pipelines_generation_settings_hold():
    tokenizer = byte_level()
    network = tiny.save("llama", tokenizer)
    prompt = tiny.encode(tokenizer, PROMPTS[0])
    banned = tiny.generated(network, prompt, 1)[0]
    tokens, expected = tiny.generated(network, prompt, COUNT, suppress_tokens=banned)
    pipeline = transformers.pipeline("text-generation", "./own", device="cpu", suppress_tokens=banned)
    found = rle_cli.explain(PROMPTS[0], pipeline, answer_tokens=COUNT, method="random")
    assert (found.answer, found.prediction) == (tokenizer.decode(tokens).rstrip(), close(sum(expected)))


def test_a_language_model_without_its_head_is_refused():
    network = tiny.save("llama", byte_level())
    network.save_pretrained("own", state_dict={k: v for k, v in network.state_dict().items() if "lm_head" not in k})
    with pytest.raises(UsageError, match=r"lacks the weights lm_head\.weight"):
        tiny.load()
