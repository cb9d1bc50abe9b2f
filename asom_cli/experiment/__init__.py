"""Cross-validation of a config: stages, tasks, folds and the cache."""
