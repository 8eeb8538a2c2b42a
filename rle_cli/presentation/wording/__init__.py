"""Results and audits in words, alike in the terminal, the figures and the report."""
