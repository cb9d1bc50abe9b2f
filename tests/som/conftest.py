import pytest


@pytest.fixture(autouse=True)
def subsample_small_inputs(monkeypatch):
    """Enable subsampling for inputs of any size. `monkeypatch.undo()` restores the threshold."""
    monkeypatch.setattr("asom_cli.som.batch.SUBSAMPLING_MIN_ELEMENTS", 0)
