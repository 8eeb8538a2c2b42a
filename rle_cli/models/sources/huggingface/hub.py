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
        """A folder's files, or the hub's at the commit that `revision` points to now."""
        if Path(name).is_dir():
            return cls(name)
        from huggingface_hub import hf_hub_download

        config = Path(hf_hub_download(name, "config.json", revision=revision))
        return cls(name, commit=config.parent.name)  # the hub's cache has a folder for each commit

    @cached_property
    def revision(self) -> str:
        """The commit, or else a hash of the folder's files."""
        return self.commit or file_revision(*model_files(Path(self.name)))

    def load(self, auto_class: Any, **options: Any) -> Any:
        """Call `from_pretrained`, which is never allowed to run a repository's own code."""
        return auto_class.from_pretrained(self.name, revision=self.commit, trust_remote_code=False, **options)

    def image_processor(self) -> Any:
        """The processor that prepares the model's pictures."""
        from transformers import AutoImageProcessor

        return self.load(AutoImageProcessor)

    def tokenizer(self) -> Any:
        """The model's tokenizer. Where none was saved, transformers makes an empty one, which is refused."""
        from transformers import AutoTokenizer

        tokenizer = self.load(AutoTokenizer)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise UsageError(f"--model {self.name} has no tokenizer; save it there with tokenizer.save_pretrained")
        return tokenizer
