"""LoRA and other PEFT adapters, merged into their base model."""

import json
from pathlib import Path
from typing import Any

from rle_cli.errors import UsageError

_HEADS = ("classifier", "score")


class Adapter:
    def __init__(self, folder: Path) -> None:
        import peft

        self._folder = folder
        settings = json.loads((folder / "adapter_config.json").read_bytes())
        self.base, self.base_revision = settings.get("base_model_name_or_path"), settings.get("revision")
        self.writes = settings.get("task_type") in ("CAUSAL_LM", "SEQ_2_SEQ_LM")
        if settings.get("task_type") not in (None, "SEQ_CLS") and not self.writes:
            raise UsageError(
                f"--model {folder} is an adapter for {settings['task_type']}, not for classifying or writing"
            )
        if not self.base:
            raise UsageError(f"--model {folder} names no base model; save model.merge_and_unload() instead")
        # A base that was named by a relative path lay beside the adapter, more often than not.
        if not Path(self.base).is_dir() and (folder.parent / self.base).is_dir():
            self.base = str(folder.parent / self.base)
        stored = peft.load_peft_weights(str(folder), device="cpu")
        self.weights = {key.removeprefix("base_model.model."): tensor for key, tensor in stored.items()}

    def count_classes(self) -> int | None:
        """Of the head that the adapter brings, if it brings one."""
        heads = {key: tensor for key, tensor in self.weights.items() if key.startswith(_HEADS) and "lora_" not in key}
        return min((len(tensor) for tensor in heads.values()), default=None)

    def merge_into(self, network: Any) -> Any:
        import peft

        return peft.PeftModel.from_pretrained(network, str(self._folder)).merge_and_unload()
