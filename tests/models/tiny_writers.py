"""Tiny random language models and tokenizers, and what transformers itself says about them."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from rle_cli.core import ignore_progress
from rle_cli.models.loading import load_model
from rle_cli.settings import make_settings

SPECIAL = ["<pad>", "<s>", "</s>", "<unk>"]
PAD, BOS, EOS, UNK = range(4)
NAMED = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
LETTERS = string.ascii_lowercase
# Its turns open with a line break, as ChatML's and Zephyr's do.
CHAT = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role[0] }}:\n{{ turn.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}{{ 'a:\n' }}{% endif %}"
)


def byte_level(**options):
    """As GPT-2's: a space joins the letter after it, and a colon the line break after it."""
    merges = [*(("Ġ", letter) for letter in LETTERS), (":", "Ċ"), ("Ċ", "Ċ")]
    alphabet = [*LETTERS, *string.digits, *string.punctuation, "Ġ", "Ċ", "Ã", "©"]  # the last two are é
    pieces = [*SPECIAL, *alphabet, *map("".join, merges)]
    inner = Tokenizer(models.BPE({piece: k for k, piece in enumerate(pieces)}, merges, unk_token="<unk>"))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    inner.decoder = decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **NAMED, **options)


def sentencepiece(around="<s> $A", **options):
    """As Llama 2's: a text's first word gets a word mark, and special tokens are added `around` it."""
    merges = [("▁", letter) for letter in LETTERS]
    pieces = [*SPECIAL, *LETTERS, *string.digits, *string.punctuation, "▁", "\n", *map("".join, merges)]
    inner = Tokenizer(models.BPE({piece: k for k, piece in enumerate(pieces)}, merges, unk_token="<unk>"))
    inner.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    inner.decoder = decoders.Metaspace(prepend_scheme="first", split=False)
    inner.post_processor = processors.TemplateProcessing(around, special_tokens=[("<s>", BOS), ("</s>", EOS)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **NAMED, **options)


IDS = {"pad_token_id": PAD, "bos_token_id": BOS, "eos_token_id": EOS}
DECODER = IDS | {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "intermediate_size": 16,
    "initializer_range": 0.4,
}
BART = IDS | {
    "d_model": 16,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 16,
    "decoder_ffn_dim": 16,
    "init_std": 0.4,
    "decoder_start_token_id": EOS,
    "forced_eos_token_id": None,
}
T5 = IDS | {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": PAD}
LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0] * 4,
    "long_factor": [2.0, 6.0, 20.0, 60.0],
    "original_max_position_embeddings": 12,
}
ARCHITECTURES = {
    "llama": DECODER,
    "gpt2": IDS | {"n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.4},
    "qwen3": DECODER | {"head_dim": 8},
    "gemma2": DECODER | {"head_dim": 8, "sliding_window": 4, "tie_word_embeddings": False},
    "phi3": DECODER | {"original_max_position_embeddings": 12, "rope_parameters": LONG_ROPE},
    "mamba": IDS | {"hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.4},
    "bloom": IDS | {"hidden_size": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.4},
    "xlnet": IDS | {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16, "initializer_range": 0.4},
    "t5": T5 | {"initializer_factor": 3.0},
    "bart": BART,
    "marian": BART | {"decoder_start_token_id": PAD},
}


def save(architecture, tokenizer, folder="./own", config=None, **generation):
    """Save a random network with the tokenizer and the settings of its generation config, and return the network."""
    torch.manual_seed(0)
    options = ARCHITECTURES.get(architecture, {}) | (config or {})
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **options)
    is_seq2seq = getattr(config, "is_encoder_decoder", False)
    auto_class = transformers.AutoModelForSeq2SeqLM if is_seq2seq else transformers.AutoModelForCausalLM
    network = auto_class.from_config(config).eval()
    network.generation_config.update(**generation)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return network


def load(folder="./own", **options):
    return load_model(make_settings({"model": folder, "device": "cpu", **options}), None)


def scores(model, prompts, answer=None):
    """rle's log-probability, after each prompt, of the given answer or of the model's own to the first."""
    return model.for_input(prompts, answer).predict(prompts, ignore_progress)[:, 0]


def encode(tokenizer, prompt):
    if not tokenizer.chat_template:
        return tokenizer(prompt)["input_ids"]
    chat = [{"role": "user", "content": prompt}]
    return tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=True)["input_ids"]


def generated(network, prompt, count, **options):
    """The tokens that `generate` writes before its end token, and the log-probability of each."""
    ids = torch.tensor([prompt])
    output = network.generate(
        input_ids=ids,
        attention_mask=torch.ones_like(ids),
        max_new_tokens=count,
        do_sample=False,
        num_beams=1,
        return_dict_in_generate=True,
        output_logits=True,
        **options,
    )
    tokens = output.sequences[0, -len(output.logits) :].tolist()
    if tokens[-1] in torch.tensor(network.generation_config.eos_token_id).ravel():
        tokens.pop()
    return tokens, [
        logits[0].log_softmax(0)[token].item() for logits, token in zip(output.logits, tokens, strict=False)
    ]


def in_one_pass(network, prompt, answer, start=None):
    """The answer's log-probability by teacher forcing. `start` is what an encoder-decoder's decoder has before it."""
    with torch.no_grad():
        if start is None:
            output = network(input_ids=torch.tensor([prompt + answer[:-1]]), use_cache=False)
        else:
            output = network(input_ids=torch.tensor([prompt]), decoder_input_ids=torch.tensor([start + answer[:-1]]))
    return output.logits[0, -len(answer) :].log_softmax(1)[range(len(answer)), answer].sum().item()
