import numpy as np

from asom_cli import SOM
from asom_cli.preprocessing.dataset import Dataset, Feature
from asom_cli.preprocessing.spectrum import create_spectrum_features
from asom_cli.profiles.bands import is_high_resolution_spectrum, pool_into_bands
from asom_cli.profiles.profiles import describe_map

BINS = create_spectrum_features(400, 400, None)


def parse_bin_indices(name):
    bounds = name.removesuffix(" Hz").split("–")
    return list(range(int(bounds[0]) - 1, int(bounds[-1])))


def test_pool_into_bands_averages_every_bin_exactly_once():
    spectra = np.random.default_rng(0).uniform(size=(3, 200))
    bands, features = pool_into_bands(spectra, BINS)
    names = [feature.label for feature in features]
    assert [column for name in names for column in parse_bin_indices(name)] == list(range(200))
    np.testing.assert_allclose(bands.T, [spectra[:, parse_bin_indices(name)].mean(axis=1) for name in names])


def test_is_high_resolution_spectrum_requires_many_frequency_features():
    assert is_high_resolution_spectrum(BINS)
    assert not is_high_resolution_spectrum(BINS[:10]) and not is_high_resolution_spectrum(
        [*BINS, Feature("age")]
    )


def test_describe_map_reports_band_of_spectral_peak():
    spectra, labels = np.random.default_rng(0).uniform(size=(40, 200)), np.repeat([0, 1], 20)
    spectra[:20, 99] += 100
    som = SOM((2, 2), epochs=2, random_state=0).fit(spectra)
    maps_by_name = {"symmetric": (som, som.predict(spectra))}
    profile = describe_map(
        Dataset("", spectra, BINS, np.arange(40)), maps_by_name, labels, np.zeros(4), method="m"
    )
    band, cluster_mean, overall_mean = profile["clusters"][0]["features"][0]
    name = profile["variables"]["name"][band]
    assert profile["variables"]["series"] == list(range(len(profile["variables"]["name"])))
    assert 99 in parse_bin_indices(name) and len(parse_bin_indices(name)) > 1 and cluster_mean > overall_mean
