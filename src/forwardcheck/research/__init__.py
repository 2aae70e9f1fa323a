"""Experiments before the cutoff."""
