"""The paper's tables, and the verdict across the studies."""
