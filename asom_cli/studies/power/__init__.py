"""The household power study."""
