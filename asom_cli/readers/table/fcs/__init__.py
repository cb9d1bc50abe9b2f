"""Flow and mass cytometry files (FCS): one row per event, and one column per channel."""
