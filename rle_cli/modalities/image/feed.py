"""How a function is given pictures."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image
from typing_extensions import override

from rle_cli.core import Array
from rle_cli.errors import MisfitError, RleError, cause, is_out_of_memory
from rle_cli.modalities.base import Feed
from rle_cli.modalities.image.crop import DEFAULT_SHAPE, Crop
from rle_cli.settings import ModelOptions

_BATCH_SIZE = 16  # small enough for most networks on a CPU
_BATCH_PIXELS = _BATCH_SIZE * 512**2  # larger pictures come in shorter batches


class PictureFeed(Feed):
    """The whole upright picture, resized, in batches of (m, H, W, 3) bytes."""

    def __init__(self, settings: ModelOptions) -> None:
        size = list(settings.image_shape or DEFAULT_SHAPE)
        crop: dict[str, Any] = {"size": size, "resize": size}
        if settings.image_size is None:
            self.assumes_size = True
            crop["mode"] = "squash-unless-long"
        if settings.image_size == "native":
            crop["mode"] = "native"
        super().__init__(_BATCH_SIZE, crop=crop)
        self._crop = Crop(**crop)

    @override
    def prepare(self, content: Image.Image) -> Array:
        return self._crop(content)

    @override
    def batch_size_for(self, original: Any) -> int:
        _, height, width, _ = original.shape
        return int(np.clip(_BATCH_PIXELS // (height * width), 1, _BATCH_SIZE))

    @override
    def call(self, function: Callable[[Any], Any], batch: Any) -> Any:
        pictures = np.array(batch)
        _, height, width, _ = pictures.shape
        try:
            return function(pictures)
        except Exception as error:  # a user's function can raise anything
            is_about_size = self.assumes_size and (height, width) != DEFAULT_SHAPE
            if not is_about_size or isinstance(error, RleError) or is_out_of_memory(error):
                raise
            raise MisfitError(
                f"the model failed on a long picture, which it got {height} high and {width} wide ({cause(error)}). "
                f"If it takes only one size, give that: --image-size {DEFAULT_SHAPE[0]}"
            ) from error
