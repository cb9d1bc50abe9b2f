import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from asom_cli.cli.app import app
from asom_cli.errors import InputError
from asom_cli.studies.user_file import UserFile
from tests.preprocessing.tables import create_customers, load_frame

NAMES = ["age", "q1", "q2", "Q10", "cost, net", "size [m]", "group"]
TABLE = dict(
    zip(NAMES, np.random.default_rng(0).normal(size=(7, 40)) * 10.0 ** np.arange(7)[:, None], strict=True)
)
TABLE["group"] = [*"ab" * 20]


@pytest.mark.parametrize(
    ("options", "used"),
    [
        ({"use": "q*"}, ["q1", "q2", "Q10"]),
        ({"use": ["AGE, q?", "cost, net"]}, ["age", "cost, net", "q1", "q2"]),
        ({"use": ["size [m]", 1]}, ["age", "size [m]"]),
        ({"use": "q*", "drop": "q2"}, ["q1", "Q10"]),
        ({"use": "q2", "drop": "q*"}, ["q2"]),
        ({"drop": "q[12],*e*"}, ["Q10"]),
        ({"use": "*", "describe": "*e*,q?"}, ["Q10"]),
    ],
)
def test_column_options_accept_lists_and_glob_patterns(options, used):
    assert load_frame(TABLE, label="group", **options).feature_names == used


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"use": "z*"}, r"--use: .* no column 'z\*'"),
        ({"drop": "age,agee"}, "Did you mean 'age'"),
        ({"use": "age", "describe": "age"}, "both --use and --describe"),
        ({"weight": {"group": 2}, "label": "group"}, "both --weight and --label"),
        ({"weight": {"age": 2}, "use": "q1"}, "not in --use"),
        ({"drop": "*"}, "no usable column"),
    ],
)
def test_conflicting_column_options_raise(options, message):
    with pytest.raises(InputError, match=message):
        load_frame(TABLE, **options)


def test_weight_scales_feature_but_not_displayed_values():
    plain, weighted = (
        load_frame(create_customers()),
        load_frame(create_customers(), weight={"age,town": 2, "h*": 0.5}),
    )
    assert weighted.choices["Weights"] == "height × 0.5, age × 2, town × 2"
    np.testing.assert_allclose(weighted.X, plain.X * [2, 0.5, 1, 2, 2, 2])
    np.testing.assert_allclose(weighted.features[0].decode(weighted.X[:, 0]), create_customers().age)


def test_described_columns_are_kept_whole_and_change_no_feature():
    data = load_frame(create_customers(), describe="income,town")
    np.testing.assert_array_equal(data.X, load_frame(create_customers(), drop="income,town").X)
    np.testing.assert_array_equal(data.described[0].values, create_customers().income)
    assert data.described[1].get_texts() == create_customers().town.tolist()


def run_init(tmp_path, options):
    create_customers().to_csv(tmp_path / "t.csv", index=False)
    return CliRunner().invoke(
        app, ["init", str(tmp_path / "t.csv"), "--out", str(tmp_path / "t.yaml"), *options.split()]
    )


def test_a_config_from_init_gives_the_features_of_the_options(tmp_path):
    assert (
        run_init(tmp_path, "--use age,inc* --describe town --weight age=2 --transform income=log").exit_code
        == 0
    )
    settings = yaml.safe_load((tmp_path / "t.yaml").read_text())["dataset"]
    data = UserFile(**settings | {"path": tmp_path / "t.csv"}).load(tmp_path)
    expected = load_frame(
        create_customers(), use=["age", "income"], weight={"age": 2}, transform={"income": "log"}
    )
    np.testing.assert_allclose(data.X, expected.X)
    assert data.described[0].name == "town"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label town --label age", "--label is given 2 times"),
        ("--weight age", "COLUMN=VALUE"),
        ("--weight age=-1", "--weight cannot be '-1'"),
        ("--weight age=nan", "--weight cannot be 'nan'"),
        ("--transform age=sqrt", "log, asinh, none"),
    ],
)
def test_init_reports_invalid_option_values(tmp_path, options, message):
    result = run_init(tmp_path, options)
    assert isinstance(result.exception, InputError) and message in str(result.exception)
