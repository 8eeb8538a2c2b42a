"""An explanation, the files that store it, and the output folder that holds them."""
