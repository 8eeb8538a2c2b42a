"""The names that the report imports. The audit itself is in `rle_cli.audit`."""
