"""The vocabulary that modalities, models and methods share.

An input is a list of typed *fields*. They are cut into n *parts* that sit in n *slots*. A *layout* is a row of n
integers that says which part fills each slot; -1 - k stands for "filled from reference k".
"""

from rle_cli.core.arrays import (
    LAYOUT_TYPE,
    Advance,
    Array,
    digest,
    ignore_progress,
    layouts_of,
    region_means,
    region_sums,
    untouched_layout,
)
from rle_cli.core.canvas import Canvas, NamedRegions, Predict, ScoreLayouts
from rle_cli.core.checks import Check, Edit, Prediction, check_fill, edited
from rle_cli.core.editor import Answers, Editor, Gap, NewWords, Proposal, WordSource
from rle_cli.core.estimate import Estimate, RegionEffects
from rle_cli.core.example import Content, Example, Field, Item, failed_item, path_name, sha256
from rle_cli.core.features import Feature
from rle_cli.core.game import Game, GradientPath, WholeInput
from rle_cli.core.geometry import Geometry, Grid, Spans, Unordered, field_numbers
from rle_cli.core.interactions import KEPT, MEAN_KEPT, Interactions, Kind, cell_share
from rle_cli.core.joined import JoinedParts
from rle_cli.core.parts import Parts
from rle_cli.core.schema import Column, Schema, Unplaced
