"""The clusterers, one per module or package."""
