"""From settings to stored results: one Runner, and the places where its jobs run."""
