"""A masked language model as a text classifier whose classes are its tokens, so that the same engines run it."""

from types import SimpleNamespace
from typing import Any

import torch
import transformers

from rle_cli.errors import UsageError
from rle_cli.models.sources.huggingface.hub import Files


class MaskLogits(torch.nn.Module):
    """Gives the (texts, vocabulary) logits at each text's first mask."""

    def __init__(self, network: Any, mask_id: int) -> None:
        super().__init__()
        self.network = network
        self.config = network.config
        self._mask_id = mask_id

    def forward(self, input_ids: Any, **fields: Any) -> Any:
        """The head is a third of the work, so it is given only the mask's hidden state."""
        places = (input_ids == self._mask_id).int().argmax(dim=1)

        def keep_mask(module: Any, inputs: Any, output: Any) -> Any:
            hidden = output.last_hidden_state  # (texts, tokens, width)
            output.last_hidden_state = hidden.gather(1, places[:, None, None].expand(-1, 1, hidden.shape[2]))
            return output

        with self.network.base_model.register_forward_hook(keep_mask):
            logits = self.network(input_ids=input_ids, **fields).logits
        return SimpleNamespace(logits=logits[:, 0])


def load_network(files: Files) -> tuple[MaskLogits, Any]:
    """The network and its tokenizer."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = files.load(transformers.AutoConfig)
    if type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING or config.is_encoder_decoder:
        raise UsageError(f"it is a {config.model_type} model, not a masked language model")
    network, loading = files.load(
        transformers.AutoModelForMaskedLM, config=config, output_loading_info=True, dtype=torch.float32
    )
    if loading["missing_keys"]:  # transformers has filled these with random numbers
        raise UsageError("it has no trained head for masked words")
    tokenizer = files.tokenizer()
    if tokenizer.mask_token_id is None:
        raise UsageError("its tokenizer has no mask token")
    return MaskLogits(network.eval().requires_grad_(False), tokenizer.mask_token_id), tokenizer


def whole_words(tokenizer: Any) -> dict[str, int]:
    """Each word that is one token after a space, with that token. The tokenizer itself tells which those are."""
    decoded = tokenizer.batch_decode([[token] for token in range(len(tokenizer))], skip_special_tokens=True)
    words = sorted({piece.strip() for piece in decoded if piece.strip().isalpha()})
    encoded = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return {word: tokens[0] for word, tokens in zip(words, encoded, strict=True) if len(tokens) == 1}
