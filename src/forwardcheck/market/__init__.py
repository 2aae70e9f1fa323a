"""Bars, calendars, universes and the panel built from them."""
