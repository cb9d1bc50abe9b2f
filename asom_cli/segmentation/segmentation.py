"""The immutable outputs of the stages of `fit`."""

import hashlib
import json
from dataclasses import dataclass
from typing import cast

from asom_cli.diagnostics.assessment import DiagnosticsSummary
from asom_cli.diagnostics.assignment import ClusterAssignment
from asom_cli.numeric.arrays import Labels, Vector
from asom_cli.numeric.resampling import Refits
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.segmentation.model import SegmentationModel

REVISION_LENGTH = 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmentation:
    """A model and its training data. `Result` adds the public methods."""

    source_name: str
    dataset: Dataset
    training_indices: Labels
    """The indices of the fitted rows, in the order in which the estimator received them."""
    fitted_model: SegmentationModel
    coefficients: Vector | None
    """The asymmetric coefficient a of each of `training_indices`, if the method uses it."""
    alternative_labels: Labels
    """The estimator's alternative partitions, of shape (n_alternatives, len(training_indices))."""
    assignment: ClusterAssignment
    diagnostics_summary: DiagnosticsSummary
    """Cluster tendency and stability, as JSON for manifest.json."""
    resampling_cache: list[Refits]
    """The subsample refits behind `diagnostics_summary`. Merges and splits are assessed on the same refits."""
    rows_fingerprint: str | None = None
    """The fingerprint of the rows.npz that `dataset` was read from, which a refinement need not write again."""

    @property
    def names(self) -> list[str]:
        """The name of each cluster; an empty string for an unnamed one."""
        return list(self.fitted_model.names) or [""] * int(self.assignment.labels.max() + 1)

    @property
    def refinements(self) -> list[str]:
        """The command-line options of each previous call of `refine`."""
        return [refinement.options for refinement in self.fitted_model.refinements]

    @property
    def seed(self) -> int:
        return cast(int, self.fitted_model.estimator.random_state)

    @property
    def revision(self) -> str:
        """A short hash of all that the options of `asom refine` refer to: clusters, names and earlier refinements."""
        digest = hashlib.sha256(json.dumps([self.names, self.refinements]).encode())
        for labels in (self.assignment.labels, self.alternative_labels):
            digest.update(labels.astype("<i4").tobytes())
        return digest.hexdigest()[:REVISION_LENGTH]
