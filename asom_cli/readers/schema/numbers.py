"""The grammar of numbers in text cells: a prefix, digits and a suffix."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import regex

from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema.cells import encode_dictionary

_MARKS = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark and the thousands separator of each locale."""
_CELL = (
    r"^(?P<prefix>\D*?)(?P<digits>(?:\d+(?:[.,]\d+|[ '’]\d{3}\b)*[.,]?|[.,]\d+)(?:[eE][-+]?\d+)?|(?i:\binf(?:inity)?$))"
    r"(?P<suffix>\D*(?:m[23])?)$"
)
_DURATION = r"^(?:(?P<first>\d+):)?(?P<middle>\d+):(?P<last>[0-5]\d(?:\.\d+)?)$"
_DURATION_UNIT = "duration"
_CURRENCY_CODES = (
    "EUR USD GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF RUB BRL MXN ZAR KRW HKD SGD TRY"
)
_CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{_CURRENCY_CODES.replace(' ', '|')}|Rs\.?"
_SYMBOL_CODES = {"€": "EUR", "£": "GBP", "$": "USD", "US$": "USD", "¥": "JPY", "₹": "INR"}
_MULTIPLIERS = {
    "k": 1e3,
    "K": 1e3,
    "thousand": 1e3,
    "M": 1e6,
    "million": 1e6,
    "B": 1e9,
    "bn": 1e9,
    "billion": 1e9,
}
_MEASURE = re.compile(
    r"(?i)%|°[cf]?|[\"']|[kcmμn]?m[23]?|[kmμn]?g|[cdm]?l|[mμn]?s|[kmg]?(wh?|hz)|[kmgt]i?b|[mk]?(v|pa)|k?cal|kj"
    r"|lb|oz|in|inch|ft|feet|yd|mi|mile|ton|tonne|sq\.? ?(ft|m)|acre|ha|hp|mph|km/h|kmpl|km/kg|mg/dl|mmol/l"
    r"|sec|second|min|minute|h|hr|hour|day|week|month|yr|year"
)
"""Units that are known to be units. Any other suffix is one only if nearly all of a column's cells have it."""


@dataclass
class ParsedNumbers:
    """One entry per parsed text."""

    candidates: dict[str, Vector]
    """The values under each locale; NaN where the text is not one number."""
    units: Vector
    """The normalized unit or currency, or ""."""
    is_annotated: Vector
    """Whether the text around the number is more than a sign, a currency, a multiplier and a unit."""

    @property
    def has_number(self) -> Vector:
        return ~(np.isnan(self.candidates["point"]) & np.isnan(self.candidates["comma"]))

    @property
    def has_known_unit(self) -> Vector:
        known_units = list(filter(is_known_unit, set(self.units)))
        return np.isin(self.units, known_units) & self.has_number & ~self.is_annotated

    def match_unit(self, unit: str | None) -> Vector:
        """Return the mask of the plain numbers in `unit`. A currency may be omitted, and so may the unit of 0."""
        may_omit_unit = is_currency(unit) | (self.candidates["point"] == 0)
        return (
            self.has_number
            & ~self.is_annotated
            & ((self.units == unit) | ((self.units == "") & may_omit_unit))
        )


def is_currency(unit: str | None) -> bool:
    return bool(unit and regex.fullmatch(_CURRENCY, unit))


def is_known_unit(unit: str) -> bool:
    return is_currency(unit) or bool(_MEASURE.fullmatch(unit) and not re.fullmatch("[A-Z]", unit))


def parse_numbers(texts: pa.Array) -> ParsedNumbers:
    """Parse normalized texts such as "-1,234.5", "(€40.4M)", "39 mm" and "Superb +3"."""
    # The accounting format of spreadsheets writes zero as a dash beside the currency.
    texts = pc.replace_substring_regex(texts, r"^(\p{Sc}) *-$|^- *(\p{Sc})$", r"0\1\2")
    match_groups = pc.extract_regex(texts, _CELL)
    prefixes, digits, suffixes = (pc.struct_field(match_groups, name).cast(pa.string()) for name in range(3))
    codes, affix_pairs = encode_dictionary(pc.binary_join_element_wise(prefixes, suffixes, "0"))
    affixes = [_parse_affixes(*pair.partition("0")[::2]) for pair in affix_pairs.to_pylist()]
    factors, units, is_annotated = (
        np.array([affix[index] for affix in affixes], dtype)[codes]
        for index, dtype in enumerate((float, object, bool))
    )
    digits = pc.replace_substring_regex(digits, "[ '’]", "")
    candidates = {locale: _parse_digits(digits, *marks) * factors for locale, marks in _MARKS.items()}
    durations = _parse_durations(texts)
    is_duration = ~np.isnan(durations)
    for values in candidates.values():
        values[is_duration] = durations[is_duration]
    units[is_duration] = _DURATION_UNIT
    return ParsedNumbers(candidates, units, is_annotated & ~is_duration)


def _parse_durations(texts: pa.Array) -> Vector:
    """Return texts such as "34:12" and "1:02:10" in the unit of their last field, and NaN for other text."""
    match_groups = pc.extract_regex(texts, _DURATION)
    fields = (
        pc.utf8_lpad(pc.struct_field(match_groups, index), 1, "0").cast(pa.float64()) for index in range(3)
    )
    return np.array([3600, 60, 1]) @ np.array([field.to_numpy(zero_copy_only=False) for field in fields])


def _parse_affixes(prefix: str, suffix: str) -> tuple[float, str, bool]:
    """Return the signed multiplier, the unit, and whether the affixes contain any other text."""
    prefix = re.sub("[−–]", "-", prefix)
    prefix_match = regex.fullmatch(rf"[-+(]?\s*(?<currency>{_CURRENCY})?\s*[-+(]?", prefix)
    # In a postal code such as 712xx, the letters mask digits.
    suffix_match = regex.fullmatch(
        rf"\s*(?:(?<multiplier>{'|'.join(_MULTIPLIERS)})(?!\pL))?\s*"
        r"(?<unit>(?!xx)[\pL\p{Sc}%°\"'][\pL\p{Sc}/. ]{0,14}[23]?)?(?<closing>[)-]?)",
        suffix,
    )
    if not prefix_match or not suffix_match or ("(" in prefix) != (suffix_match["closing"] == ")"):
        return (-1 if prefix.endswith("-") else 1), "", True
    multiplier, unit = (
        _MULTIPLIERS.get(suffix_match["multiplier"], 1),
        (suffix_match["unit"] or "").rstrip(". "),
    )
    if prefix_match["currency"] and unit == "m":
        multiplier, unit = 1e6, ""
    unit = _normalize_unit(prefix_match["currency"] or "") + _normalize_unit(unit)
    return (-multiplier if "-" in prefix or suffix_match["closing"] else multiplier), unit, False


def _normalize_unit(unit: str) -> str:
    # The case of an initial m separates milli from mega, and a lone capital, as in 84029G, suggests a code.
    if is_currency(unit) or re.fullmatch(r"M.{0,2}|[A-KN-U]", unit):
        return _SYMBOL_CODES.get(unit, unit)
    return unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()


def _parse_digits(digits: pa.Array, decimal_mark: str, group_mark: str) -> Vector:
    # The Indian system groups in twos before the last three digits.
    integer = rf"\d+|[1-9]\d{{0,2}}([{group_mark}]\d{{2,3}})*[{group_mark}]\d{{3}}"
    number_pattern = (
        rf"(?i)^((({integer})([{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(e[-+]?\d+)?|inf(inity)?)$"
    )
    valid_texts = pc.if_else(pc.match_substring_regex(digits, number_pattern), digits, None)
    normalized_texts = pc.replace_substring(
        pc.replace_substring(valid_texts, group_mark, ""), decimal_mark, "."
    )
    return normalized_texts.cast(pa.float64()).to_numpy(zero_copy_only=False)


def cast_plain_numbers(cells: pa.ChunkedArray, missing_markers: list[str]) -> dict[str, Vector] | None:
    """Return the values under each locale that fits a column of bare numbers, or None for any other column.

    This fast path is a cast, without the dictionary encoding and the grammar.
    """
    first_cells = [cell for cell in cells[:20].to_pylist() if cell]
    locale, other_locale = ("comma", "point") if "," in "".join(first_cells) else _MARKS
    if locale == "comma":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    if (values := _cast_to_float(cells, missing_markers)) is None:
        return None
    # The other locale fits only if every mark could be a thousands separator, as in 1.234.
    if any(re.search(r"\d[.,](\d\d?|\d{4,})$", cell) and cell not in missing_markers for cell in first_cells):
        return {locale: values}
    mark_indices = pc.find_substring(cells, ".").fill_null(-1).to_numpy()
    has_mark = (mark_indices >= 0) & ~np.isnan(values)
    decimal_counts = pc.binary_length(cells).to_numpy() - mark_indices - 1
    if (has_mark & ((decimal_counts != 3) | (np.abs(values) < 1) | (np.abs(values) >= 1000))).any():
        return {locale: values}
    return {
        locale: values,
        other_locale: np.where(has_mark, np.rint(1000 * values.clip(-1000, 1000)), values),
    }


def _cast_to_float(cells: pa.ChunkedArray, missing_markers: list[str]) -> Vector | None:
    # A failing cast is as slow as a successful one, so a short slice is tried first.
    if len(cells) > 5000 and _cast_to_float(cells[:500], missing_markers) is None:
        return None
    is_missing = pc.is_in(cells, pa.array(["", "NA", "?", *missing_markers]))
    with suppress(pa.ArrowInvalid):
        non_missing_cells = pc.if_else(is_missing, None, cells) if pc.any(is_missing).as_py() else cells
        return non_missing_cells.cast(pa.float64()).to_numpy()
    return None


def mask_missing_numbers(values: Vector, missing_markers: list[str]) -> Vector:
    """Replace numeric markers with NaN by value, so that -999 also matches -999.0 and a typed file's number."""
    numeric_markers = [
        float(marker.replace(",", "."))
        for marker in missing_markers
        if re.fullmatch(r"-?\d+([.,]\d+)?(e[-+]?\d+)?", marker)
    ]
    return np.where(np.isin(values, numeric_markers), np.nan, values) if numeric_markers else values
