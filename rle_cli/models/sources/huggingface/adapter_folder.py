"""A folder that PEFT's `save_pretrained` wrote, and the adapted network that it describes."""

import re
import warnings
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from rle_cli.errors import UsageError, cause
from rle_cli.models.sources.huggingface.generators import generator_class, is_writer
from rle_cli.models.sources.huggingface.hub import Files

_WRITING_TASKS = ("CAUSAL_LM", "SEQ_2_SEQ_LM")
_HEADS = ("classifier", "score")
_CLASSIFIER_NAME = re.compile("(Sequence|Image)Classification")


class AdapterFolder:
    """An adapter with its base model's files.

    `load` takes the steps of PEFT's `AutoPeftModel`. That class itself cannot pin the base to the commit that is
    recorded, nor tell which weights it has left random.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._folder = Path(name)
        self._settings = peft.PeftConfig.from_pretrained(name)
        self.own = Files(name)
        self.base = Files.of(self._base_name(), self._settings.revision)
        stored = peft.load_peft_weights(name, device="cpu")
        self._shapes = {
            key.removeprefix("base_model.").removeprefix("model."): one.shape for key, one in stored.items()
        }
        self._config = self.base.load(transformers.AutoConfig)
        self._writes = self._is_for_writing()
        # Whether it is known if a classifier's outputs are exclusive classes, independent labels or quantities.
        self.has_problem_type = True
        if not self._writes:
            self._describe_head()

    @property
    def revision(self) -> str:
        """It changes with the adapter's files and with the base model's."""
        return f"{self.own.revision}+{self.base.revision}"

    @property
    def preprocessing_files(self) -> Files:
        """Where the tokenizer or the image processor lies: beside the adapter, or else with its base."""
        return self.own if self._has("tokenizer_config.json") or self._has("preprocessor_config.json") else self.base

    def load(self) -> Any:
        """The `PeftModel`, in float32 and ready to predict."""
        network = self._load_base()
        if network.main_input_name != "pixel_values":
            self._add_tokens(network)
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", ".*Found (missing|unexpected) adapter keys")
            try:
                return peft.PeftModel.from_pretrained(network, self.name, torch_device="cpu").eval()
            except UserWarning as mismatch:
                raise UsageError(
                    f"--model {self.name} does not fit its base model {self.base.name} ({cause(mismatch)})"
                ) from mismatch

    def _has(self, file: str) -> bool:
        return (self._folder / file).is_file()

    def _base_name(self) -> str:
        base: str | None = self._settings.base_model_name_or_path
        if not base:
            raise UsageError(f"--model {self.name} names no base model; save model.merge_and_unload() instead")
        # A base that was named by a relative path lay beside the adapter, more often than not.
        beside = self._folder.parent / base
        if not Path(base).is_dir() and beside.is_dir():
            return str(beside)
        if not Path(base).is_dir() and base.startswith((".", "/")):
            raise UsageError(
                f"--model {self.name} is an adapter for the folder {base}, which is not here; correct "
                "base_model_name_or_path in its adapter_config.json"
            )
        return base

    def _is_for_writing(self) -> bool:
        task = self._settings.task_type
        if task is None:  # PEFT then records the class that was adapted
            adapted_class = (self._settings.auto_mapping or {}).get("base_model_class", "")
            if not adapted_class or is_writer(adapted_class) or _CLASSIFIER_NAME.search(adapted_class):
                return is_writer(adapted_class)
            task = adapted_class
        if task not in (*_WRITING_TASKS, "SEQ_CLS"):
            raise UsageError(f"--model {self.name} is an adapter for {task}, not for classifying or writing")
        return task in _WRITING_TASKS

    def _describe_head(self) -> None:
        """Give the config the classes and the problem type with which the adapter was trained."""
        config = self._config
        head = [shape[0] for key, shape in self._shapes.items() if key.startswith(_HEADS) and "lora_" not in key]
        n_classes = min(head, default=config.num_labels)  # a head of two layers is wider in its first
        is_classifier = any(_CLASSIFIER_NAME.search(name) for name in config.architectures or ())
        if not head and not is_classifier and config.architectures:
            raise self._untrained(f"its base is a {config.architectures[0]}")
        beside = self.own.load(transformers.AutoConfig) if self._has("config.json") else None
        if beside is not None and beside.num_labels == n_classes:
            for name in ("id2label", "label2id", "problem_type", "pad_token_id"):
                setattr(config, name, getattr(beside, name, None))
        elif not is_classifier or config.num_labels != n_classes:
            config.num_labels = n_classes
            config.problem_type = None
            self.has_problem_type = False

    def _auto_class(self) -> Any:
        config = self._config
        if self._writes:
            auto_class = generator_class(config)
            if auto_class is not None:
                return auto_class
        elif type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
            return transformers.AutoModelForImageClassification
        elif type(config) in transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING:
            return transformers.AutoModelForSequenceClassification
        raise UsageError(f"--model {self.name} adapts a {config.model_type} model, which rle cannot load for its task")

    def _load_base(self) -> Any:
        network, loading = self.base.load(
            self._auto_class(),
            config=self._config,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
        )
        # transformers fills these with random numbers, so the adapter has to bring them.
        random = {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])}
        lacking = [key for key in random if self._shape_of(key) is None and "num_batches_tracked" not in key]
        if lacking:
            raise self._untrained(f"it lacks {min(lacking)}")
        return network

    def _untrained(self, why: str) -> UsageError:
        head = "language-model" if self._writes else "classifier"
        return UsageError(
            f"--model {self.name} has no trained {head} head ({why}); save it with the adapter by listing it in "
            "modules_to_save, or save model.merge_and_unload()"
        )

    def _shape_of(self, weight: str) -> Any:
        """The shape in which the adapter stores one of the base network's weights, or None."""
        module, _, kind = weight.rpartition(".")
        for key in (weight, f"{module}.base_layer.{kind}"):
            for spelling in (key, key.removeprefix("model.")):
                if spelling in self._shapes:
                    return self._shapes[spelling]
        return None

    def _add_tokens(self, network: Any) -> None:
        """Resize the embeddings to those that the adapter stores, or else to hold its tokenizer's added tokens."""
        table = network.get_input_embeddings().weight
        names = [name for name, weight in network.named_parameters(remove_duplicate=False) if weight is table]
        stored = [shape[0] for shape in map(self._shape_of, names) if shape is not None]
        n_tokens = len(table)
        if stored:
            n_tokens = stored[0]
        elif self._has("tokenizer_config.json"):
            n_tokens = max(n_tokens, len(self.own.tokenizer()))
        if n_tokens != len(table):
            with torch.random.fork_rng(devices=[]):  # rows that the adapter does not bring are the same in each run
                torch.manual_seed(0)
                network.resize_token_embeddings(n_tokens, mean_resizing=not stored)
