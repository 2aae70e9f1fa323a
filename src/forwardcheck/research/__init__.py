"""What a study finds out before the cutoff, beyond the metrics of a daily run."""
