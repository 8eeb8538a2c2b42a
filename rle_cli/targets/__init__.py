"""The number that is explained, made from a model's outputs."""
