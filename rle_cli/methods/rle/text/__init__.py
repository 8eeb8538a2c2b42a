"""rle on a text: deletions for what words add, alone and together, and shuffles for their order."""
