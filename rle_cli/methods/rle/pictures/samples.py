"""All that the model said about one picture. It is stored as samples.npz, so that a refit needs no model."""

from dataclasses import dataclass, field, replace

import numpy as np

from rle_cli.core import Array, NamedRegions
from rle_cli.methods.rle.pictures.masks import Masks

Arrays = dict[str, Array]


@dataclass(frozen=True)
class Samples:
    """The masks, and the measurements beside them. Every array of scores has the targets last, until `for_target`."""

    superpixels: Array  # (H, W)
    masks: Masks
    tested: Array  # (c,) each superpixel's region in the masks of regions; all 0 if there are none
    are_given: bool = False  # whether those regions are the user's
    runs: int = 1
    regions: NamedRegions | None = None  # as they are shown: a tested one that did not matter has joined the rest
    # A step that did not run has no keys.
    #   `alone_regions`, (k,), and their `alone_losses`, (k,)
    #   `seam_rows`, (m,) indices of masks, and their `seam_scores`, (m, 2)
    #   `moved`, (trials, 2), and their `moved_scores`, (trials, 4)
    measured: Arrays = field(default_factory=dict)

    def for_target(self, target: int) -> "Samples":
        """With the scores of one target."""
        measured = {
            name: values[..., target] if name.endswith(("scores", "losses")) else values
            for name, values in self.measured.items()
        }
        return replace(self, masks=self.masks.for_target(target), measured=measured)

    def to_arrays(self) -> Arrays:
        """By the keys of samples.npz."""
        arrays = {f"mask_{name}": values for name, values in vars(self.masks).items()}
        arrays |= {"superpixels": self.superpixels, "tested": self.tested, "n_runs": np.array(self.runs)}
        arrays["are_given"] = np.array(self.are_given)
        if self.regions:
            arrays |= {"regions": self.regions.slots, "region_names": np.array(self.regions.names)}
        return arrays | self.measured

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Samples":
        """The reverse of `to_arrays`."""
        masks = Masks(arrays["mask_present"], arrays["mask_fills"], arrays["mask_scores"], arrays["mask_of_regions"])
        regions = None
        if "regions" in arrays:
            regions = NamedRegions(arrays["regions"], arrays["region_names"].tolist())
        measured = {name: values for name, values in arrays.items() if name.startswith(("alone_", "seam_", "moved"))}
        are_given = bool(arrays["are_given"])
        return cls(arrays["superpixels"], masks, arrays["tested"], are_given, int(arrays["n_runs"]), regions, measured)
