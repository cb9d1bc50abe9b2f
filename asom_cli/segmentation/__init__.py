"""`fit`, `predict` and `refine`. Start at `pipeline.fit`, which shows every stage."""
