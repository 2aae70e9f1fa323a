"""Each step of a run or a study, as a plain function."""
