from copy import copy

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.exceptions import NotFittedError

import asom_cli
from asom_cli import SOM, AutoClustering, MapClustering
from asom_cli.errors import InputError
from asom_cli.preprocessing.dataset import Feature
from asom_cli.report.colours import COLOURS, EMPTY_COLOUR
from asom_cli.report.figures.plots import plot_classes, plot_clusters, plot_component, plot_hits, plot_umatrix
from tests.report.examples import SPECIAL_CHARACTER_NAMES

CLASSES = np.repeat([0, 1, 2], 20)
X = pd.DataFrame(
    6 * np.eye(3)[CLASSES] + np.random.default_rng(0).normal(size=(60, 3)), columns=SPECIAL_CHARACTER_NAMES
)
# Rank 3 plus an offset, so 50 principal components reconstruct every centred feature.
WIDE_X = pd.DataFrame(X.to_numpy() @ np.random.default_rng(1).normal(size=(3, 70)) + 100).add_prefix("f")
TABLE = WIDE_X.assign(group=np.array(["a", "b", "c"])[CLASSES])
TABLE.loc[0, "f60"] = np.nan


@pytest.fixture(scope="module")
def model():
    return MapClustering(3, method="som+kmeans", som=SOM((4, 6), epochs=4), random_state=0).fit(X)


@pytest.fixture(scope="module", params=[MapClustering, AutoClustering])
def wide_model(request):
    return request.param(3, som=SOM((4, 6), epochs=4), random_state=0).fit(WIDE_X)


@pytest.fixture(scope="module")
def result():
    return asom_cli.fit(TABLE, clusters=3, label="group")


def create_axes():
    return Figure().subplots()


def get_cell_values(ax):
    return ax.collections[0].get_array().filled(np.nan)


def get_colorbar_label(ax):
    return ax.figure.axes[-1].get_ylabel()


def compute_neuron_means(values, bmus, n_neurons):
    means = []
    for neuron in range(n_neurons):
        members = [
            value for value, bmu in zip(values, bmus, strict=True) if bmu == neuron and not np.isnan(value)
        ]
        means.append(sum(members) / len(members) if members else np.nan)
    return means


def test_plot_umatrix_draws_values_at_neuron_positions(model):
    ax = create_axes()
    assert plot_umatrix(model.som_, ax=ax) is ax
    np.testing.assert_allclose(get_cell_values(ax), model.som_.umatrix().ravel())
    centres = [path.vertices[:6].mean(axis=0) for path in ax.collections[0].get_paths()]
    np.testing.assert_allclose(centres, model.som_.positions_, atol=1e-9)


@pytest.mark.parametrize("samples", [None, X[:7]])
def test_plot_hits_counts_training_or_given_samples(model, samples):
    bmus = model.neurons_ if samples is None else model.neurons_[:7]
    hit_counts = np.nan_to_num(get_cell_values(plot_hits(model, samples, ax=create_axes())))
    assert hit_counts.tolist() == np.bincount(bmus, minlength=24).tolist()


def test_plot_clusters_labels_each_cluster(model):
    assert [text.get_text() for text in plot_clusters(model, ax=create_axes()).texts] == ["0", "1", "2"]


@pytest.mark.parametrize("feature", [1, SPECIAL_CHARACTER_NAMES[1]])
def test_plot_component_draws_prototypes_without_samples(model, feature):
    values = get_cell_values(plot_component(model, feature, ax=create_axes()))
    np.testing.assert_allclose(values, model.som_.prototypes_[:, 1])


def test_plot_component_decodes_prototypes_of_preprocessed_features(model):
    preprocessed_model = copy(model)
    preprocessed_model.features_ = [
        Feature(name, scale=10, offset=40) for name in ("height", "age", "weight")
    ]
    ax = plot_component(preprocessed_model, "age", ax=create_axes())
    np.testing.assert_allclose(get_cell_values(ax), model.som_.prototypes_[:, 1] * 10 + 40, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("convert", [pd.DataFrame, np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", ["f3", "f60"])
def test_plot_component_draws_sample_means_above_50_features(wide_model, name, convert):
    ax = plot_component(wide_model, name, convert(WIDE_X), ax=create_axes())
    np.testing.assert_allclose(
        get_cell_values(ax), compute_neuron_means(WIDE_X[name], wide_model.neurons_, 24)
    )
    assert get_colorbar_label(ax) == name


@pytest.mark.parametrize("name", ["f3", "f60"])
def test_plot_component_reconstructs_feature_above_50_features(wide_model, name):
    # The feature is an exact affine function of the map's input space: regress it, and evaluate at the prototypes.
    embedding = getattr(wide_model, "clusterer_", wide_model).transform_for_display(WIDE_X.to_numpy())
    slopes = np.linalg.lstsq(
        embedding - embedding.mean(axis=0), WIDE_X[name] - WIDE_X[name].mean(), rcond=1e-6
    )[0]
    expected = wide_model.som_.prototypes_ @ slopes
    ax = plot_component(wide_model, name, ax=create_axes())
    np.testing.assert_allclose(get_cell_values(ax), expected - expected.mean(), atol=1e-3)
    assert get_colorbar_label(ax) == f"{name}\n(centred, reconstructed from 50 components)"


@pytest.mark.parametrize(("feature", "name"), [("f3", "f3"), ("f60", "f60"), (69, "f69")])
def test_plot_component_of_result_draws_means_in_original_units(result, feature, name):
    ax = plot_component(result, feature, ax=create_axes())
    expected = compute_neuron_means(TABLE[name], result.labels["neuron"], len(result.neurons))
    np.testing.assert_allclose(get_cell_values(ax), expected, rtol=1e-5)
    assert get_colorbar_label(ax) == name


def test_plot_component_index_refers_to_input_columns_before_exclusion():
    samples = np.column_stack([np.zeros(60), X])
    result = asom_cli.fit(samples, clusters=3, method="kmeans")
    expected = compute_neuron_means(samples[:, 2], result.labels["neuron"], len(result.neurons))
    np.testing.assert_allclose(get_cell_values(plot_component(result, 2, ax=create_axes())), expected)


def test_plot_umatrix_and_plot_hits_accept_result(result):
    umatrix = get_cell_values(plot_umatrix(result, ax=create_axes()))
    np.testing.assert_allclose(umatrix, result.neurons["umatrix"], rtol=1e-5)
    hit_counts = np.nan_to_num(get_cell_values(plot_hits(result, ax=create_axes())))
    assert hit_counts.tolist() == result.neurons["size"].tolist()
    assert np.nansum(get_cell_values(plot_hits(result, TABLE[1:8], ax=create_axes()))) == 7


def test_plot_clusters_of_result_shows_refinement_and_empty_neurons(result):
    ax = plot_clusters(result.refine(merge=[0, 1]), ax=create_axes())
    assert [text.get_text() for text in ax.texts] == ["0", "1"]
    is_opaque = ax.collections[0].get_facecolors()[:, 3] == 1
    assert is_opaque.tolist() == (result.neurons["size"] > 0).tolist()


def test_plot_classes_of_result_accepts_column_name(result):
    ax = plot_classes(result, y="group", ax=create_axes())
    expected = [EMPTY_COLOUR] * len(result.neurons)
    for neuron, classes in pd.Series(CLASSES).groupby(result.labels["neuron"]):
        expected[neuron] = COLOURS[classes.mode()[0]]
    assert list(map(to_hex, ax.collections[0].get_facecolors())) == expected
    assert [text.get_text() for text in ax.get_legend().texts] == ["a", "b", "c"]


def test_plot_classes_ignores_missing_classes(model):
    ax = plot_classes(model, y=["a"] * 20 + [None] * 40, ax=create_axes())
    is_coloured = [to_hex(colour) != EMPTY_COLOUR for colour in ax.collections[0].get_facecolors()]
    assert set(np.flatnonzero(is_coloured)) == set(model.neurons_[:20])


def test_plot_classes_escapes_mathtext_in_legend(model):
    ax = plot_classes(model, y=np.array(SPECIAL_CHARACTER_NAMES)[CLASSES], ax=create_axes())
    # Parsed as mathtext, the double superscript in one name would raise here.
    ax.figure.draw_without_rendering()
    assert [text.get_text().replace(r"\$", "$") for text in ax.get_legend().texts] == sorted(
        SPECIAL_CHARACTER_NAMES
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, _: plot_hits(model.som_), "X is required"),
        (lambda model, _: plot_clusters(model.som_), "MapClustering; got SOM"),
        (lambda model, _: plot_umatrix(X), "got DataFrame"),
        (lambda model, _: plot_classes(model, X), "y is required"),
        (lambda model, _: plot_classes(model, X, [0, 1]), r"\(60,\); got shape \(2,\)"),
        (lambda model, _: plot_classes(model, X, [None] * 60), "values are missing"),
        (lambda model, _: plot_classes(model, y="group"), "X as a DataFrame"),
        (lambda model, _: plot_component(model, "age"), "no feature 'age'"),
        (lambda model, _: plot_component(model, 3), "0 to 2; got 3"),
        (lambda _, result: plot_classes(result, y="grup"), "got 'grup'.*group"),
        (lambda _, result: plot_component(result, "group", TABLE[1:]), "must be a numeric column"),
    ],
)
def test_plot_functions_reject_invalid_arguments(model, result, call, message):
    with pytest.raises(InputError, match=message):
        call(model, result)


def test_plot_umatrix_rejects_unfitted_som():
    with pytest.raises(NotFittedError):
        plot_umatrix(SOM())
