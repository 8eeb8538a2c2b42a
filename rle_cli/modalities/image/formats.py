"""The endings of the picture files that rle reads."""

SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif",
    ".ppm", ".pgm",
)  # fmt: skip
