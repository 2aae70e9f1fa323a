"""Metrics, claims and verdicts."""
