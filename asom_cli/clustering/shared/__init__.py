"""Base classes and algorithms shared by several clusterers."""
