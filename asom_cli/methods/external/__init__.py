"""Third-party scikit-learn-style estimators, from an installed package or a plugin file."""
