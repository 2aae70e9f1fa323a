"""The forward record: what a store's ledger says, and the steps that extend it."""
