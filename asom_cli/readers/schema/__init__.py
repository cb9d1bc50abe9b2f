"""Column types and locale formats: inferring a schema from a table, and applying it."""
