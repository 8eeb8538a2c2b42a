"""Where models come from. Each module registers itself, and imports its library only when it loads."""
