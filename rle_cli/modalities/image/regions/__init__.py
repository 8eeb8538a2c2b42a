"""--regions: the user's own masks, outlines and boxes.

1. `finding.py` finds what the user saved for one picture, and `coco.py`, `box_files.py` and `masks.py` read it.
2. Each gives a `Drawing` (`drawings.py`), which can say for any point of the picture which region lies there.
3. `placing.py` asks it at the centre of each of the model's pixels, so a large file costs no more than a small one.
"""
