"""Sizes past which input is refused before it is allocated. docs/inputs.md lists them."""

MEGABYTE = 2**20

PIXELS = 250_000_000
IMAGE_FILE_BYTES = 1024 * MEGABYTE
IMAGE_SIZE = 2048
TEXT_CHARACTERS = 1_000_000
TEXT_FILE_BYTES = 100 * MEGABYTE
WORKBOOK_BYTES = 1024 * MEGABYTE  # unpacked
TABLE_CELLS = 20_000_000
TABLE_ROWS = 1_000_000  # in a table of inputs; a background is sampled
INPUTS = 1_000_000  # lines of one file
NATIVE_PIXELS = 4096**2  # of a picture that a model gets at its own size
GRID = 28
REGIONS = 250  # of one picture, with the rest of it
WORD_PARTS = 600
COLUMNS = 1000
BACKGROUND_ROWS = 10_000
PERMUTATIONS = 1_000_000
# Methods that fit a surrogate hold every sample's terms at once, so they get less.
FITTED_PERMUTATIONS = 100_000
# Permutations × parts: the cells of the layouts.
LAYOUT_CELLS = 100_000_000
FITTED_LAYOUT_CELLS = 10_000_000
CONFIG_BYTES = MEGABYTE
CONFIG_DEPTH = 8
CONFIG_VALUES = 100_000
