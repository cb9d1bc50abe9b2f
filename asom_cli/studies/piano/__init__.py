"""The piano study."""
