"""Where a transformers model's files lie."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rle_cli.errors import UsageError
from rle_cli.models.cache import file_revision, model_files


@dataclass(frozen=True)
class Files:
    """A folder, or a hub repository at one commit, so that every file comes from the revision that is recorded."""

    name: str
    commit: str | None = None

    @classmethod
    def of(cls, name: str, revision: str | None) -> "Files":
        if Path(name).is_dir():
            return cls(name)
        from huggingface_hub import hf_hub_download

        return cls(name, Path(hf_hub_download(name, "config.json", revision=revision)).parent.name)

    @cached_property
    def revision(self) -> str:
        return self.commit or file_revision(*model_files(Path(self.name)))

    def load(self, auto_class: Any, **options: Any) -> Any:
        return auto_class.from_pretrained(self.name, revision=self.commit, trust_remote_code=False, **options)

    def image_processor(self) -> Any:
        from transformers import AutoImageProcessor

        return self.load(AutoImageProcessor)

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = self.load(AutoTokenizer)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise UsageError(f"--model {self.name} has no tokenizer; save it there with tokenizer.save_pretrained")
        return tokenizer
