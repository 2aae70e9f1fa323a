"""What a record comes to: metrics, verdicts and today, committed before anything is drawn."""
