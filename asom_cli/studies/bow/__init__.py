"""The text study."""
