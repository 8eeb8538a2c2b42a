"""Measures of how faithful an explanation is."""
