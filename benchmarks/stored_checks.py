"""Repeats every stored check with timm and eager torch alone, from input.png and regions.npy.

python -m benchmarks.stored_checks DIR [--model resnet50]
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

import rle_cli


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="resnet50")
    arguments = parser.parse_args()
    model = timm.create_model(arguments.model, pretrained=True).eval().requires_grad_(False)
    mean, std = (model.pretrained_cfg[name] for name in ("mean", "std"))
    gaps, counts = [], Counter[str]()
    for path in arguments.folder.glob("*/regions.npy"):
        record = rle_cli.load(path.parent)
        for check in record.checks:
            picture = np.array(Image.open(path.parent / "input.png"))
            picture[np.isin(np.load(path), check.members) == (check.edit == "remove")] = check.fill
            chances = model(torch.tensor((picture / 255 - mean) / std).float().permute(2, 0, 1)[None])[0].softmax(0)
            gaps.append(abs(chances[record.target.index].item() - check.prediction))
            counts["same class"] += chances.argmax().item() == check.top_class.index
            counts[f"{check.edit} found"] += check.found
    print(f"{len(gaps)} checks, largest gap in probability {max(gaps):.1g}; {dict(counts)}")


if __name__ == "__main__":
    main()
