"""Models and baselines, behind one protocol."""
