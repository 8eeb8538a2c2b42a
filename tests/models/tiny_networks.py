"""Tiny random classifiers and tokenizers of several kinds, made without a download."""

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

WORDS = "the film plot cast was very quite unconvincing music and end not good great dull bad café 好 , .".split()  # noqa: SIM905
SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
SIZES = {
    "vocab_size": 300, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16,
    "initializer_range": 0.3, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2,
}  # fmt: skip


def words(count, seed=0):
    return " ".join(np.random.default_rng(seed).choice(WORDS, count))


def tokenizer(kind="wordpiece", **options):
    """With so few tokens that most words are in pieces. The byte-level one adds no special tokens, as GPT-2's."""
    training = {"special_tokens": list(SPECIAL.values()), "show_progress": False}
    if kind == "byte-level":
        inner = Tokenizer(models.BPE())
        inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        inner.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(vocab_size=275, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **training)
        inner.train_from_iterator([words(200)], trainer)
    else:
        letters = sorted(set("".join(WORDS)))
        if kind == "sentencepiece":
            pieces = [*SPECIAL.values(), "▁", *letters, "▁the", "▁film", "▁un", "ing", "▁not", "▁good"]
            inner = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
            inner.pre_tokenizer = pre_tokenizers.Metaspace()
            inner.decoder = decoders.Metaspace()
        else:
            pieces = [*SPECIAL.values(), *letters, *(f"##{one}" for one in letters), "the", "film", "not", "##ing"]
            inner = Tokenizer(models.WordPiece({piece: k for k, piece in enumerate(pieces)}, unk_token="<unk>"))
            inner.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
            inner.decoder = decoders.WordPiece()
        ends = [("<s>", 0), ("</s>", 2)]
        inner.post_processor = processors.TemplateProcessing("<s> $A </s>", "<s> $A </s> $B:1 </s>:1", ends)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **SPECIAL, **options)


def save_text_classifier(model_type, own_tokenizer, folder="own", **config):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SIZES | config)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    own_tokenizer.save_pretrained(folder)
    return f"./{folder}"


def pipeline_score(name, given, label="LABEL_1"):
    """From a pipeline that has seen no other input."""
    pipeline = transformers.pipeline("text-classification", name, device="cpu")
    return next(one["score"] for one in pipeline(given, truncation=True, top_k=None) if one["label"] == label)
