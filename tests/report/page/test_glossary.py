from asom_cli.methods.registry import list_method_names
from asom_cli.report.page.glossary import describe_methods


def test_every_registered_method_has_its_own_description():
    names = list_method_names()
    descriptions = describe_methods({"methods": names}, names).values()
    assert len(set(descriptions)) == len(names)
    assert not any(" class " in description for description in descriptions)


def test_named_method_is_described_by_its_components():
    entry = {
        "name": "kmeans",
        "estimator": "sklearn.cluster.Birch",
        "projection": "pca",
        "params": {"threshold": 1},
    }
    assert describe_methods({"methods": [entry]}, ["kmeans"]) == {
        "kmeans": "the estimator class sklearn.cluster.Birch on the principal components; with params: {threshold: 1}"
    }
