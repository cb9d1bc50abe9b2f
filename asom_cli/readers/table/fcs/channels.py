"""Names and roles of FCS channels, derived from the keywords alone."""

import re
from collections import Counter

import numpy as np
lazy import flowio

from asom_cli.readers.table.table import make_unique_names

_ACQUISITION_NAME = re.compile(
    r"""(?ix)
    ^hdr- | (?<![a-z])(delta)?time(stamp)?(?![a-z])     # clocks, and Miltenyi's counters
    | [\W_](w|tof)$ | width                             # pulse width
    | ^sort(ed|ing)?(?![a-z\d]) | ^classifier | ^tray | ^plate.?loc | ^drop.?phase | ^roi.?bits
    | ^event | ^cell.?length | ^file.?num | ^bead.?dist
    | ^(center|offset|residual|amplitude)$              # Gaussian pulse parameters of mass cytometry
    """
)
_ACQUISITION_TYPES = ("time", "index", "classification")
"""Values of FCS 3.2's $PnTYPE."""
_SCATTER_NAME = re.compile(r"(?i)[fsb]sc|[fs]s\b")
_ISOTOPE_NAME = re.compile(r"(?P<element>BCKG|[A-Z][a-z]?)(?P<mass>\d{2,3})\)?D[id]$")
_CONTROL_ELEMENTS = {"Ir", "Rh", "Pt", "Pd", "Ce", "BCKG", "Ar", "Ba", "Cs", "I", "Os", "Pb", "Sn", "Xe"}
"""DNA intercalators, viability stains, barcodes, calibration beads and contaminants."""
_CONTROL_TARGET = re.compile(
    r"(?i)(?<![a-z])(dna\W?\d?$|viab|cisplatin|intercalator|iridium|barcod|bc\W?\d|bckg|background"
    r"|(live|dead|livedead|l\W?d|(eq)?beads?|empty)(?![a-z]))"
)


def build_column_names(metadata: flowio.FlowData) -> list[str]:
    """Return each channel's stain ($PnS), else its name ($PnN). A repeated stain is followed by the name."""
    stains = [
        stain.strip() or name for stain, name in zip(metadata.pns_labels, metadata.pnn_labels, strict=True)
    ]
    stain_counts = Counter(stains)
    return make_unique_names(
        [
            stain if stain_counts[stain] == 1 else f"{stain} ({name})"
            for stain, name in zip(stains, metadata.pnn_labels, strict=True)
        ]
    )


def find_acquisition_channels(metadata: flowio.FlowData) -> list[int]:
    """Return the indices of the channels that record time, pulse shape or sort decisions."""
    return [
        index
        for index, name in enumerate(metadata.pnn_labels)
        if _ACQUISITION_NAME.search(name.strip())
        or metadata.text.get(f"p{index + 1}type", "").lower() in _ACQUISITION_TYPES
    ]


def find_intensity_channels(metadata: flowio.FlowData) -> list[int]:
    """Return the indices of the fluorescence and ion count channels."""
    acquisition_indices = set(find_acquisition_channels(metadata))
    return [
        index
        for index, name in enumerate(metadata.pnn_labels)
        if index not in acquisition_indices and not _SCATTER_NAME.match(name)
    ]


def find_mass_control_channels(metadata: flowio.FlowData) -> list[int]:
    """Return the indices of the mass cytometry channels that measure no antibody.

    An isotope without a named target is a control if its element is customary for controls, or if the file
    names the antibodies of other channels.
    """
    if not _is_mass_cytometry(metadata):
        return []
    control_indices, unnamed_indices, has_named_antibody = [], [], False
    for index in find_intensity_channels(metadata):
        name = metadata.pnn_labels[index].strip()
        target = metadata.pns_labels[index].strip() or name
        if isotope := _ISOTOPE_NAME.search(name):
            element, mass = isotope.groups()
            target = re.sub(rf"(?i)\(?({element}{mass}|{mass}{element})\)?(D[id]\b)?", "", target).strip(
                " _-"
            )
        if _CONTROL_TARGET.search(target) or (isotope and not target and element in _CONTROL_ELEMENTS):
            control_indices.append(index)
        elif not target:
            unnamed_indices.append(index)
        elif isotope:
            has_named_antibody = True
    return control_indices + (unnamed_indices if has_named_antibody else [])


def compute_cofactor(metadata: flowio.FlowData) -> float:
    """Return the asinh cofactor: 5 for ion counts, and for fluorescence 150 per 2¹⁸ of range."""
    channels = [metadata.channels[index + 1] for index in find_intensity_channels(metadata)]
    # A logarithmic amplifier yields no values around 0 that would need a wide linear region.
    if _is_mass_cytometry(metadata) or any(channel["pne"][0] for channel in channels):
        return 5
    return float(np.clip(150 * max((channel["pnr"] for channel in channels), default=0) / 2**18, 0.5, 6000))


def _is_mass_cytometry(metadata: flowio.FlowData) -> bool:
    is_mass_cytometer = bool(re.search(r"(?i)cytof|helios", metadata.text.get("cyt", "")))
    return is_mass_cytometer or any(name.endswith(("Di", "Dd")) for name in metadata.pnn_labels)
