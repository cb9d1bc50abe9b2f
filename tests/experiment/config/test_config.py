import pytest

from asom_cli.errors import InputError
from asom_cli.experiment.config.loading import load_config
from asom_cli.experiment.config.packaged import list_packaged_configs
from asom_cli.experiment.config.sweep import expand_sweep
from asom_cli.experiment.config.yaml_text import format_yaml, parse_setting

DIGITS = "dataset: {kind: digits}\n"


@pytest.fixture
def load(tmp_path):
    def load_text(text, *overrides, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_text(text, encoding=encoding)
        return load_config(str(tmp_path / "mine.yaml"), overrides)

    return load_text


@pytest.mark.parametrize("name", list_packaged_configs())
def test_dumped_config_round_trips(name, load):
    config = load_config(name)
    assert load(format_yaml(config.dump_settings())).dump_settings() == config.dump_settings()
    assert config.name == name
    assert not expand_sweep(config)[0].som.sampling


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_config_parses_exponent_in_any_unicode_encoding(load, encoding):
    assert load(DIGITS + "tau: 1e-3 # größer\n", encoding=encoding).tau == 0.001


def test_overrides_update_nested_sections(load):
    config = load(
        DIGITS + "som: {shape: [3, 4]}", "som.epochs=50", "methods=[kmeans]", "akmeans.similarity=linear"
    )
    assert (config.som.shape, config.som.epochs, config.akmeans.similarity) == ((3, 4), 50, "linear")
    assert [method_entry.name for method_entry in config.methods] == ["kmeans"]


def test_named_method_overrides_only_its_own_keys(load):
    config = load(
        DIGITS + "som: {shape: [3, 4]}\nmethods: [{name: long, method: som+gmm, som: {epochs: 99}}]"
    )
    settings = config.resolve_method_settings(config.methods[0])
    assert (settings.som.shape, settings.som.epochs) == ((3, 4), 99)
    assert load(format_yaml(config.dump_settings())).resolve_method_settings(config.methods[0]) == settings


def test_dataset_path_is_relative_to_config(load, tmp_path):
    assert str(load("dataset: {kind: file, path: a.csv}").dataset.path) == str(tmp_path.resolve() / "a.csv")


def test_expand_sweep_returns_config_then_union_of_grids(load):
    config = load(DIGITS + "tau: 1\nsweep: [{tau: [2, 1], seed: [0, 1]}, {seed: [5]}]")
    assert [(variant.tau, variant.seed) for variant in expand_sweep(config)] == [
        (1, 0),
        (2, 0),
        (2, 1),
        (1, 1),
        (1, 5),
    ]


LONG_KEY = ".".join(1200 * "a")
NESTED_ALIASES = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{new}: &{new} [{','.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DIGITS + "som: {epoch: 3}", "som.epoch: unknown key. Did you mean 'epochs'"),
        (DIGITS + "Folds: 3", "Did you mean 'folds'"),
        ("dataset: {kind: ecg, windw: start}", "dataset.windw: unknown key. Did you mean 'window'"),
        (DIGITS + "methods: [{name: a, method: gmm, gmm: {restart: 1}}]", "Did you mean 'restarts'"),
        (DIGITS + "folds: 3\nfolds: 4", "duplicate key 'folds', on lines 2 and 3"),
        (DIGITS + "folds: ten", "folds: should be a valid integer, not 'ten'"),
        (DIGITS + "folds: true", "folds: should be a valid integer"),
        (DIGITS + "tau: -1", "tau: should be greater than 0"),
        (DIGITS + "tau: .nan", "tau"),
        (DIGITS + "akmeans: {similarity: cubic}", "'gaussian' or 'linear'"),
        (DIGITS + "methods: [kmean]", "Did you mean 'kmeans'"),
        (DIGITS + "methods: [gmm, gmm]", "'gmm' is reserved or not unique"),
        (DIGITS + "som: {shape: [900, 900]}", "limit"),
        (DIGITS + "name: ../up", "cannot be a path"),
        (DIGITS + "version: 3", "Upgrade asom"),
        (DIGITS + "sweep: {som.epoch: [1]}", "Did you mean 'epochs'"),
        (DIGITS + "sweep: {methods: [[gmm]]}", "cannot be swept"),
        (DIGITS + f"sweep: {{seed: {list(range(99))}, folds: {list(range(2, 99))}}}", "the limit"),
        ("folds: 3", "dataset: missing"),
        ("dataset: {date: true}", "requires a valid 'kind'"),
        ("dataset: {kind: ECG}", "Did you mean 'ecg'"),
        (DIGITS + "methods: [{name: '=1+1', method: gmm}]", "not start with ="),
        (DIGITS + "som: {sigma: [1e-300, 1]}", "between"),
        ("", "contains no settings"),
        ("a: [1,\nb: 2", "not valid YAML"),
        ("a: !!python/name:os.getcwd", "not valid YAML"),
        ("extends: mine.yaml", "circular"),
        ("a: " + "[" * 5000, "nesting depth"),
        ("a: &a [*a]", "the limit"),
        (NESTED_ALIASES, "the limit"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]", "aliases expanded"),
        (f"a: &a\n  ? {'x' * 100_000}\n  : 1\nb: [{'*a,' * 1000}]", "aliases expanded"),
        (DIGITS + f"sweep:\n  ? {LONG_KEY}\n  : [1]", "1,200 dotted components"),
        (DIGITS + f"? {LONG_KEY}\n: 1", "unknown key"),
        (DIGITS + "seed: " + "1" * 100_000 + "x", "valid integer"),
        ("#" * 300_000, "the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_invalid_config_error_names_cause(load, text, cause):
    with pytest.raises(InputError, match=cause):
        expand_sweep(load(text))


def test_load_config_preserves_column_names_as_strings(tmp_path):
    path = tmp_path / "air.yaml"
    path.write_text(
        "dataset: {kind: file, path: air.csv, label: NO, drop: [off, 007, 1.10]}\nhit_weights: no"
    )
    config = load_config(str(path), ["dataset.id=Yes"])
    assert (config.dataset.label, config.dataset.id, config.hit_weights) == ("NO", "Yes", False)
    assert config.dataset.drop == ["off", "007", "1.10"]


@pytest.mark.parametrize("option", ["use", "drop", "describe", "text", "keep", "category", "missing"])
def test_parse_setting_preserves_column_lists_as_strings(option):
    assert parse_setting(f"dataset.{option}=[NO, 007, 1.10]", "")[1] == ["NO", "007", "1.10"]


def test_override_rejects_key_with_too_many_components(load):
    with pytest.raises(InputError, match="1,200 dotted components") as error_info:
        load(DIGITS, f"{LONG_KEY}=1")
    assert len(str(error_info.value)) < 200


def test_boolean_file_option_is_not_parsed_as_string(load):
    assert load("dataset: {kind: file, path: a.fcs, no_compensation: true}").dataset.no_compensation is True
