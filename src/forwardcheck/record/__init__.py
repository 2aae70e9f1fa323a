"""The ledger's typed entries, and what they add up to."""
