# The text study with words as the samples and documents as their features.
version: 2
extends: bow
dataset:
  objects: words
