"""Choosing the columns that a model takes, from a table and from its background."""

from collections.abc import Sequence
from dataclasses import replace

from rle_cli.core import Schema
from rle_cli.errors import MisfitError, UsageError, did_you_mean
from rle_cli.modalities.table.cells import Cells, column_key, match_columns
from rle_cli.settings import InputOptions


def check_excluded(excluded: Sequence[str], tables: Sequence[Cells], schema: Schema) -> None:
    """--exclude must name columns that some table has, and that the model does not need."""
    present = [name for table in tables for name in table.frame.columns]
    for name in excluded:
        if column_key(name) in map(column_key, schema.names or ()):
            raise UsageError(f"--exclude {name!r} is a feature of the model, which cannot do without it")
        if column_key(name) not in map(column_key, present):
            raise MisfitError(f"has no column {name!r} to exclude.{did_you_mean(name, present)}")


def features_of(table: Cells, schema: Schema, settings: InputOptions, source: str) -> Cells:
    """The model's columns, in its order. `source` is what a message calls the table."""
    left_out = {column_key(name) for name in (*settings.exclude, *settings.tag_columns.values())}
    frame = table.frame[[name for name in table.frame if column_key(name) not in left_out]]
    if schema.names:
        in_file = match_columns(frame, schema.names, source)
        names = [_feature_name(*spellings) for spellings in zip(in_file, schema.names, strict=True)]
        if len(set(names)) < len(names):
            raise MisfitError(f"{source} has one column for two of the model's features; name each as in training")
        frame = frame[in_file].set_axis(names, axis=1)
    if schema.count not in (None, frame.shape[1]):
        raise MisfitError(
            f"{source} has {frame.shape[1]} columns, but the model takes {schema.count} and knows no names; "
            "--exclude the others, or fit it on a DataFrame"
        )
    if frame.columns.empty:
        raise MisfitError("has no column left after --exclude")
    return replace(table, frame=frame)


def _feature_name(in_file: str, in_model: str) -> str:
    """The file's name, as a library may have respelled it: LightGBM stores "zip code" as "zip_code".

    No library changes letter case, so there the model has the name that the user gave in training.
    """
    if in_file.casefold() == in_model.casefold():
        return in_model
    return in_file


def background_features(background: Cells, features: Cells, schema: Schema, settings: InputOptions) -> Cells:
    """The background's columns for those of `features`, under the same names."""
    names = list(features.frame.columns)
    one_has_no_header = any(table.frame.columns[0] == "0" for table in (features, background))
    if schema.names is None and schema.count and one_has_no_header:
        frame = features_of(background, schema, settings, "--background").frame
    else:
        try:
            frame = background.frame[match_columns(background.frame, names, "--background")]
        except MisfitError as error:
            if schema.names:
                raise
            raise MisfitError(f"{error} If it is no feature, --exclude it.") from error
    return replace(background, frame=frame.set_axis(names, axis=1))
