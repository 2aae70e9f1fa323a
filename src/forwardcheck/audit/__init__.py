"""Checks of a record: damage, replays and time-stamps."""
