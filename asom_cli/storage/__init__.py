"""Serialization of models and results, format migrations, and atomic output."""
