"""Immutable objects and the ledger that orders them."""
