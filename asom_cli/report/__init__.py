"""Tables, figures and the HTML report, built from result files alone."""
