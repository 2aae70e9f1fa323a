"""A risk report for the user's own holdings."""
