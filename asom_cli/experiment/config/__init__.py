"""The config schema, and the parsing and serialization of configs."""
