"""Clustering by coordinate votes."""
