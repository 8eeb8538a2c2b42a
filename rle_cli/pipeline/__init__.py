"""Where inputs, models, methods and results meet."""
