import pytest

from asom_cli.report.tables.formatting import format_number_pair, format_p_value, format_variable_values


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("date", (-365.0, 18292.4), ("1969-01-01", "2020-01-31")),
        ("datetime", (1.5, 1.25), ("1970-01-02 12:00", "1970-01-02 06:00")),
        ("time", (17.5, 6.0), ("17:30", "06:00")),
        ("year", (2007.25, 2009), ("2007.2", "2009.0")),
        ("level", (0.314, 1), ("31.4%", "100.0%")),
        ("percent", (5.5, 12), ("5.5%", "12%")),
        ("number", (12345.6, 0.5), ("12,346", "0.5")),
    ],
)
def test_format_variable_values_follows_variable_kind(kind, values, expected):
    assert format_variable_values(kind, *values) == expected


def test_format_p_value_shows_upper_bound_instead_of_zero():
    assert [format_p_value(p_value) for p_value in (1e-9, 0.0009, float("nan"))] == [
        "< 0.0001",
        "0.0009",
        "n/a",
    ]


def test_format_number_pair_shows_enough_digits_to_distinguish_values():
    assert format_number_pair(52.5163, 52.5301) == ("52.5163", "52.5301")
    assert format_number_pair(12345.8, 1.23456) == ("12,346", "1.23")
    assert format_number_pair(0.5, -3e-17) == ("0.5", "0")
