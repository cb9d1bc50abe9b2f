"""Recipes of format 1 encode new rows as 0.1.0 did."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from asom_cli.preprocessing.inputs import transform_source
from asom_cli.readers.options import FileOptions
from asom_cli.storage.migrations import migrate_content
from asom_cli.storage.serialization import instantiate_objects


def transform_with_format_1(source, recipe):
    content = {"recipe": recipe}
    migrate_content(content, "model.npz", 1)
    return transform_source(instantiate_objects(content["preprocessor"]), source, FileOptions()).X


def test_format_1_table_recipe_imputes_mean_without_clipping():
    numeric_step = {
        "name": "a",
        "kind": "number",
        "names": ["a"],
        "fill": [12.0],
        "scale": [2.0],
        "offset": [10.0],
    }
    text = {"name": "b", "kind": "text", "categories": ["u", "v"], "fold_case": True}
    text |= {"names": ["b = u"], "fill": [0.7], "scale": [1.0], "offset": [0.0]}
    steps = [numeric_step | {"largest": 20.0, "percent": False}, text]
    recipe = {"input": "table", "steps": steps, "id": None, "habits": {}, "separator": ",", "missing": []}
    X = transform_with_format_1(pd.DataFrame({"a": [2010, np.nan], "b": ["", "u"]}), recipe)
    np.testing.assert_allclose(X, [[1000, 0.7], [1, 1]])


def test_format_1_text_recipe_uses_plain_tfidf_and_mail_headers(tmp_path):
    texts = ["Subject: cat\n\ncat cat mp3 café", "Subject: dog\n\ncafe"]
    for index, text in enumerate(texts):
        (tmp_path / f"{index}.eml").write_text(text)
    vectorizer = TfidfVectorizer(token_pattern=r"[^\W\d_]{2,}", strip_accents="unicode").fit(texts)
    recipe = {"input": "text", "words": vectorizer.get_feature_names_out().tolist(), "idf": vectorizer.idf_}
    np.testing.assert_allclose(
        transform_with_format_1(tmp_path, recipe).toarray(), vectorizer.transform(texts).toarray(), rtol=1e-6
    )


def test_format_1_sparse_recipe_keeps_column_scales(tmp_path):
    (tmp_path / "new.svm").write_text("1 3:4 5:9\n")
    recipe = {"input": "sparse", "used": np.array([3, 5]), "scale": np.array([2.0, 3.0]), "width": None}
    assert transform_with_format_1(tmp_path / "new.svm", recipe).toarray().tolist() == [[2, 3]]


def test_format_2_table_recipe_keeps_linear_time_binary_token_century_and_any_unit():
    bounds = {"limits": [-1e300, 1e300], "wild_beyond": [-1e300, 1e300], "largest": 99.0, "percent": False}
    identity = {"fill": [0.0], "scale": [1.0], "offset": [0.0], "transform": "none", "cofactor": 1.0} | bounds
    kinds = {"start": "time", "Uses Bus": "number", "born": "date", "mass": "number"}
    recipe = {"input": "table", "id": None, "gaps": None, "text": None, "separator": None, "missing": []}
    recipe["steps"] = [{"name": name, "kind": kind} | identity for name, kind in kinds.items()]
    content = {"recipe": recipe | {"conventions": {"dates": "dmy", "ticks": {"uses bus": "x"}}}}
    migrate_content(content, "model.npz", 2)
    rows = pd.DataFrame([["23:30", "X", "02/01/70", "7 kg"]], columns=list(kinds))
    X = transform_source(instantiate_objects(content["preprocessor"]), rows, FileOptions()).X
    np.testing.assert_allclose(X, [[23.5, 1, 1, 7]])
