"""Kinds of input. Each package reads its kind, cuts it into parts, fills absent ones and gives its defaults."""
