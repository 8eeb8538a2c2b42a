"""From the path of --regions to the regions of one picture."""

import contextlib
import functools
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import ParseError

from rle_cli import limits
from rle_cli.core import path_name
from rle_cli.errors import InputError, UsageError, cause
from rle_cli.modalities.image.formats import SUFFIXES
from rle_cli.modalities.image.regions import box_files
from rle_cli.modalities.image.regions.coco import CocoFile, is_coco
from rle_cli.modalities.image.regions.drawings import Drawing
from rle_cli.textfiles import read_bytes, read_text

# Gives the regions of the picture at a path, or of a Python caller's picture that has none.
FindRegions = Callable[[Path | None], Drawing]

_MASK_SUFFIXES = (*SUFFIXES, ".npy")
_BOX_SUFFIXES = (".json", ".xml", ".txt")
_CLASS_LISTS = ("classes.txt", "class_names.txt")  # as labelImg and LabelMe name them
_MASK_ENDING = re.compile(r"[_.-](masks?|labels?|seg|segmentation|gt|regions)$")


def open_regions(path: Path) -> FindRegions:
    """What is wrong for every picture is a UsageError here. What is wrong for one is its InputError later."""
    path = path.expanduser()
    if not os.path.exists(path):
        raise UsageError(f"--regions {path}: no such file or folder")
    try:
        if path.is_dir():
            return _open_folder(path)
        status = path.stat()
        return _open_file(path.absolute(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    except InputError as error:
        raise UsageError(f"--regions {path} {error}") from error


def describes_regions(file: Path, regions: Path, inputs: Path) -> bool:
    """Whether a file that was met in the folder `inputs` belongs to --regions, and so is no input."""
    regions = regions.expanduser().resolve()
    if not file.resolve().is_relative_to(regions) and not Path(os.path.abspath(file)).is_relative_to(regions):
        return False
    if not inputs.resolve().is_relative_to(regions):
        return True
    # The pictures lie among their masks.
    return file.suffix.lower() not in SUFFIXES or bool(_MASK_ENDING.search(file.stem.lower()))


@functools.lru_cache(maxsize=1)  # a Python caller's list of paths asks once for each
def _open_file(path: Path, *version: int) -> FindRegions:
    if path.suffix.lower() not in (*_MASK_SUFFIXES, *_BOX_SUFFIXES):
        raise InputError("should be a label image, a COCO file, or a folder of masks or boxes")
    with _as_input_errors():
        found = _read(path, _class_names(path.parent) if path.suffix.lower() == ".txt" else {})
    if not isinstance(found, CocoFile):
        return lambda picture: found
    index = _Index(found.file_names)

    def find(picture: Path | None) -> Drawing:
        is_for_any = picture is None and len(found.file_names) == 1
        position = 0 if is_for_any else index.position(picture, path)
        with _naming(path), _as_input_errors():
            return found.drawing(position)

    return find


def _open_folder(folder: Path) -> FindRegions:
    entries = _entries(folder)
    if not entries:
        raise InputError("holds no masks, and no .json, .xml or .txt files")
    index = _Index([entry.relative_to(folder).as_posix() for entry in entries])
    class_names = _class_names(folder)

    def find(picture: Path | None) -> Drawing:
        def is_usable(position: int) -> bool:
            """Neither the picture itself nor a folder that holds it is its mask."""
            return picture is None or not picture.resolve().is_relative_to(entries[position].resolve())

        entry = entries[index.position(picture, folder, is_usable)]
        with _naming(entry), _as_input_errors():
            found = _read(entry, class_names)
            if isinstance(found, CocoFile):
                return found.drawing(_Index(found.file_names).position(picture, entry))
            return found

    return find


def _entries(folder: Path) -> list[Path]:
    """The files that may hold a picture's regions, and the folders that may hold one mask for each."""
    entries = []
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files = [Path(root, name) for name in sorted(names) if not name.startswith(".") and name not in _CLASS_LISTS]
        entries += [file for file in files if file.suffix.lower() in (*_MASK_SUFFIXES, *_BOX_SUFFIXES)]
        if Path(root) != folder and any(file.suffix.lower() in _MASK_SUFFIXES for file in files):
            entries.append(Path(root))
    return entries


class _Index:
    """Finds a picture among paths that are named as it is: cat.png, cat.jpg.png or cat_mask.png for cat.jpg."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = [PurePosixPath(path.replace("\\", "/").casefold()) for path in paths]
        self._spelled = paths
        # For each name that a picture may have, the paths that fit it and how well: 0 is best.
        self._by_name: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for position, path in enumerate(self._paths):
            for rank, name in enumerate([path.name, path.stem, _MASK_ENDING.sub("", path.stem)]):
                self._by_name[name].append((rank, position))

    def position(self, picture: Path | None, source: Path, is_usable: Callable[[int], bool] = lambda _: True) -> int:
        """Of the path that shares most folders with the picture's, and then has the closest name."""
        if picture is None:
            raise InputError(f"has no file name to look up in --regions {source}; give its path, or one label image")
        wanted = PurePosixPath(Path(os.path.abspath(picture)).as_posix().casefold())
        candidates = self._by_name.get(wanted.name, []) + [
            (rank + 3, position) for rank, position in self._by_name.get(wanted.stem, [])
        ]
        ranked = sorted(
            (-_shared_folders(wanted, self._paths[position]), rank, position)
            for rank, position in candidates
            if is_usable(position)
        )
        if not ranked:
            raise InputError(f"is not in --regions {path_name(source)}; nothing there is named as {picture.name}")
        rivals = [self._spelled[position] for *fit, position in ranked if tuple(fit) == ranked[0][:2]]
        if len(rivals) > 1:
            raise InputError(f"fits both {rivals[0]} and {rivals[1]} in --regions {path_name(source)}")
        return ranked[0][2]


def _shared_folders(first: PurePosixPath, second: PurePosixPath) -> int:
    """How many folders, counted up from the file, have the same names."""
    count = 0
    for one, other in zip(reversed(first.parent.parts), reversed(second.parent.parts), strict=False):
        if one != other:
            break
        count += 1
    return count


def _read(path: Path, class_names: dict[int, str]) -> Drawing | CocoFile:
    from rle_cli.modalities.image.regions import masks  # imports the decoders

    suffix = path.suffix.lower()
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
        return masks.read_masks([file for file in files if file.suffix.lower() in _MASK_SUFFIXES])
    if suffix in _MASK_SUFFIXES:
        return masks.read_label_image(path, class_names)
    if suffix == ".xml":
        return box_files.from_voc(read_bytes(path, limits.TEXT_FILE_BYTES))
    if suffix == ".txt":
        return box_files.from_yolo(read_text(path), class_names)
    content = json.loads(read_text(path, limits.IMAGE_FILE_BYTES))  # COCO's own for training has 450 MB
    if is_coco(content):
        return CocoFile(content)
    if isinstance(content, dict) and "shapes" in content:
        return box_files.from_labelme(content)
    raise InputError("is JSON, but has neither COCO's `images` and `annotations` nor LabelMe's `shapes`")


def _class_names(folder: Path) -> dict[int, str]:
    """Line k of the folder's list, counted from 0, names the class or the value k."""
    for name in _CLASS_LISTS:
        if (folder / name).is_file():
            lines = read_text(folder / name).splitlines()
            return {number: line.strip() for number, line in enumerate(lines) if line.strip()}
    return {}


@contextlib.contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"has an entry that lacks {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError, ParseError) as error:
        raise InputError(f"cannot be read: {cause(error).removeprefix('ValueError: ')}") from error


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    """The error is shown after the picture's name, so it has to name the file that is at fault."""
    try:
        yield
    except InputError as error:
        raise InputError(f"has its regions in {path_name(file)}, which {error}") from error
