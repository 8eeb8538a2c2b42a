"""Questions about finished results: how faithful they are, what changed, and what recurs."""
