"""The task function of the `supervised` reference: a classifier on the features that the methods cluster."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
lazy from sklearn.linear_model import LogisticRegression

from asom_cli.errors import InputError
from asom_cli.experiment.entries import FoldClassification
from asom_cli.experiment.fold import Fold
from asom_cli.numeric.arrays import sample_row_indices

MAX_TRAINING_SAMPLES = 20_000
MAX_ITERATIONS = 500


def classify_samples(fold: Fold) -> list[FoldClassification]:
    """Fit a logistic regression to the labelled training samples, and predict the scored samples."""
    if (classes := fold.samples.classes) is None:
        raise InputError("The method `supervised` requires labels. Set dataset.label, or remove the method.")
    indices, notes = np.flatnonzero(fold.labelled_training_mask), []
    if len(indices) > MAX_TRAINING_SAMPLES:
        rng = fold.resources.create_rng("supervised")
        indices = indices[sample_row_indices(len(indices), MAX_TRAINING_SAMPLES, rng)]
        notes.append(f"Fitted on a seeded subsample of {MAX_TRAINING_SAMPLES:,} samples.")
    X_train, y_train, X_test = (
        fold.samples.X[indices],
        classes[indices],
        fold.select_samples(fold.scored_mask),
    )
    if np.ptp(y_train) == 0:
        return [FoldClassification(np.full(X_test.shape[0], y_train[0]), notes)]
    # The L2 penalty depends on the scale of the features. Centring would make a sparse matrix dense.
    scaler = MaxAbsScaler() if sparse.issparse(X_train) else StandardScaler()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        classifier = LogisticRegression(max_iter=MAX_ITERATIONS).fit(scaler.fit_transform(X_train), y_train)
    if classifier.n_iter_.max() >= MAX_ITERATIONS:
        notes.append(f"Did not converge in {MAX_ITERATIONS} iterations.")
    return [FoldClassification(classifier.predict(scaler.transform(X_test)), notes)]
