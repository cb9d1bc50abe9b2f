"""Readers that parse input files and directories into datasets."""
