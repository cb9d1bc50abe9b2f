"""CLIQUE: clusters in subspaces."""
