"""Draw a sample from labelled data under a `Condition`."""

import numpy as np

from asom_cli.experiment.config.conditions import Condition
from asom_cli.numeric.arrays import Labels, Matrix, compute_group_means

MIN_CLASS_SIZE = 2
OUTLIER_STD_FACTOR = 10
"""The standard deviation of the outliers in each feature, relative to that of the labelled samples."""


def draw_perturbed_samples(
    X: Matrix, classes: Labels, condition: Condition, max_samples: int, rng: np.random.Generator
) -> tuple[Matrix, Labels]:
    """Return about `max_samples` perturbed labelled rows of `X` at most, then the noise and outliers of class -1.

    The returned classes are renumbered by descending size in `classes`. Equal states of `rng` select the same rows
    under all conditions with the same `size_ratio`.
    """
    indices_by_class = [np.flatnonzero(classes == label) for label in np.unique(classes[classes >= 0])]
    indices_by_class.sort(key=len, reverse=True)
    positions = np.linspace(0, 1, len(indices_by_class))
    sizes = np.array([len(indices) for indices in indices_by_class]) * condition.size_ratio**-positions
    sizes = np.maximum(np.rint(sizes * min(1, max_samples / sizes.sum())), MIN_CLASS_SIZE).astype(int)
    selections = [
        rng.permutation(indices)[:sample_count]
        for indices, sample_count in zip(indices_by_class, sizes, strict=True)
    ]
    classes = np.repeat(np.arange(len(selections)), [len(indices) for indices in selections])
    X = X[np.concatenate(selections)].astype(np.float64)

    means = compute_group_means(X, classes, len(selections))[classes]
    scales = condition.std_ratio ** (positions[classes] - 0.5)
    if degrees := condition.degrees_of_freedom:
        scales *= np.sqrt(degrees / rng.chisquare(degrees, len(X)))
    deviations = X - means
    extra_features = rng.normal(0, deviations.std(), (len(X), condition.extra_features))
    # Adding the change, instead of rebuilding X from the means, keeps identical rows identical at a scale of 1.
    X = np.hstack([X + deviations * (scales - 1)[:, None], extra_features])

    if condition.zipf_exponent:
        weights = (rng.permutation(len(X)) + 1.0) ** -condition.zipf_exponent
        indices = rng.choice(len(X), len(X), p=weights / weights.sum())
        X, classes = X[indices], classes[indices]
    contamination = _draw_contamination(X, condition, rng)
    return np.vstack([X, contamination]), np.concatenate([classes, np.full(len(contamination), -1)])


def _draw_contamination(X: Matrix, condition: Condition, rng: np.random.Generator) -> Matrix:
    """Return the outliers and the uniform noise for the labelled samples `X`."""
    n_samples, n_features = X.shape
    n_outliers = round(n_samples * condition.outliers / (1 - condition.outliers))
    n_noise = round((n_samples + n_outliers) * condition.noise / (1 - condition.noise))
    outliers = rng.normal(X.mean(axis=0), OUTLIER_STD_FACTOR * X.std(axis=0), (n_outliers, n_features))
    centre, widths = (X.min(axis=0) + X.max(axis=0)) / 2, condition.noise_width * np.ptp(X, axis=0)
    return np.vstack([outliers, centre + widths * rng.uniform(-0.5, 0.5, (n_noise, n_features))])
