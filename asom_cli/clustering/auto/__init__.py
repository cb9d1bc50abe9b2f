"""The default method: several clusterings of the objects, and a choice among them without labels."""
