"""The report of a run with a `conditions` section."""
