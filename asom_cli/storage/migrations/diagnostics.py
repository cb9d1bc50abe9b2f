"""Migrations of the stored diagnostics."""

import numpy as np

from asom_cli.storage.stored_form import StoredContent, StoredObject

_EMPTY_CONFIDENCE_MODEL = {
    **dict.fromkeys(("origin", "axes", "centres", "clusters", "sizes", "kept"), np.empty(0)),
    **{"unit_length": False, "variance": 1.0, "reach": 1.0},
}


def convert_confidence_to_record(content: StoredContent) -> None:
    """Format 2 stored the confidence model as a dict, which was empty if every row was noise."""
    if (fields := content.get("confidence")) is not None:
        content["confidence"] = StoredObject("ConfidenceModel", fields or dict(_EMPTY_CONFIDENCE_MODEL))


def convert_evidence_to_refits(content: StoredContent) -> None:
    """Format 2 cached one set of refits, on 90% of the rows or at most 2,000, and the cluster tendency."""
    evidence, content["evidence"] = content.get("evidence"), []
    if evidence:
        k, n_rows = evidence["k"], np.count_nonzero(content["placement"].fields["neuron"] >= 0)
        size = max(min(int(0.9 * n_rows), max(2_000, 10 * (k or 0))), k or 1)
        fields = {"n_clusters": k, "row_indices": evidence["rows"], "labels": evidence["refits"]}
        content["evidence"].append(StoredObject("Refits", fields | {"subsample_size": size}))
