"""From typed columns, texts and signals to a feature matrix."""
