"""The outputs of `asom compare`: mean ranks, significance tests, the diagram and the HTML report."""
