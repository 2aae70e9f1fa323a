"""The one walk-forward engine."""
