"""matplotlib figures of results. `registry.py` says which kind of field is drawn how."""
