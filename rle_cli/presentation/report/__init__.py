"""One offline page of a run's results."""
