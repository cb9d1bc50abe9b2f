# The power study without the date feature, which alone determines the class.
version: 2
extends: power
dataset:
  date: false
