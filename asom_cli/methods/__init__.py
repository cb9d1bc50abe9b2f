"""Methods, each an optional projection followed by a clusterer: their registries, `run_method` and estimators."""
