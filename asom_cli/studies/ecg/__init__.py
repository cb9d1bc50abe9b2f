"""The ECG study."""
