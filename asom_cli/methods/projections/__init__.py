"""Projections: transformations of the samples that a method applies before clustering."""
