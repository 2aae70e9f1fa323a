"""Books: forecasts turned into positions, and what they earned."""
