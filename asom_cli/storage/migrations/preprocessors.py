"""Migrations of the stored preprocessing of a model."""

import unicodedata

from asom_cli.storage.stored_form import StoredContent, StoredObject

_NO_BOUNDS = [-1e300, 1e300]


def add_identity_transforms(content: StoredContent) -> None:
    """Format 1 had no transforms or clipping bounds, imputed the mean, and used tokenizer version 1."""
    recipe = content.get("recipe", {})
    match recipe.get("input"):
        case "table":
            for step in recipe["steps"]:
                if step["kind"] != "text":
                    step.update(transform="none", cofactor=1.0, limits=_NO_BOUNDS, wild_beyond=_NO_BOUNDS)
            recipe |= {"gaps": None, "text": None, "conventions": recipe.pop("habits")}
        case "sparse":
            recipe["idf"] = None
        case "text":
            recipe["vocabulary"] = {"words": recipe.pop("words"), "idf": recipe.pop("idf"), "version": 1}


def remove_dataset_recipe(content: StoredContent) -> None:
    """Format 2 stored an empty recipe in the dataset."""
    content["data"].fields.pop("recipe")


def convert_recipe_to_preprocessor(content: StoredContent) -> None:
    """Format 2 stored the preprocessing as nested dicts, without units, centuries or an encoding."""
    if (recipe := content.pop("recipe", None)) is None:
        return
    if recipe["input"] == "table":
        content["preprocessor"] = _convert_table_recipe(recipe)
    elif recipe["input"] == "sparse":
        fields = _rename_keys(recipe, used="column_indices", scale="scale", idf="idf", width="column_count")
        content["preprocessor"] = StoredObject("SparsePreprocessor", fields)
    else:
        fields = {"file_kind": recipe["input"]}
        if recipe["input"] == "text":
            fields["vocabulary"] = StoredObject("Vocabulary", recipe["vocabulary"])
        else:
            settings = _rename_keys(
                recipe["spectrum"], length="interval_length", rate="sample_rate", highest="max_frequency"
            )
            fields["spectrum"] = StoredObject("SpectrumSettings", settings)
        content["preprocessor"] = StoredObject("DirectoryPreprocessor", fields)


def _rename_keys(fields: StoredContent, /, **new_keys: str) -> StoredContent:
    return {new_key: fields[key] for key, new_key in new_keys.items() if key in fields}


def _convert_table_recipe(recipe: StoredContent) -> StoredObject:
    text, imputer = recipe["text"], recipe["gaps"]
    columns = [_convert_column(step, recipe["conventions"]) for step in recipe["steps"]]
    columns += [{"name": name, "kind": "text"} for name in (text["columns"] if text else [])]
    named_columns = [] if "width" in recipe else columns
    layout = {
        "column_names": tuple(column["name"] for column in named_columns),
        "numeric_column_names": tuple(column["name"] for column in named_columns if "locale" in column),
        "separator": recipe.get("separator"),
    }
    schema = _rename_keys(
        recipe, missing="missing_markers", header_row="header_row", width="unnamed_column_count"
    )
    schema["columns"] = [StoredObject("ColumnSchema", column) for column in columns]
    schema["layout"] = StoredObject("FileLayout", layout)
    fields = {"schema": StoredObject("Schema", schema), "id_name": recipe["id"]}
    fields["encoders"] = [_convert_encoder(step) for step in recipe["steps"]]
    if imputer:
        imputer = _rename_keys(
            imputer, centres="centroids", sizes="sizes", scatter="within_std", low="low", high="high"
        )
        fields["imputer"] = StoredObject("Imputer", imputer)
    if text:
        fields |= {
            "text_names": text["columns"],
            "vocabulary": StoredObject("Vocabulary", text["vocabulary"]),
        }
    return StoredObject("TablePreprocessor", fields)


def _convert_column(step: StoredContent, conventions: StoredContent) -> StoredContent:
    name, kind = step["name"], step["kind"]
    if token := conventions.get("ticks", {}).get(
        " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    ):
        return {"name": name, "kind": "binary", "tokens": [token]}
    if kind == "text":
        return {"name": name, "kind": kind}
    return {
        "name": name,
        "kind": kind,
        "locale": conventions.get({"number": "decimal", "date": "dates"}.get(kind, "")),
        "unit": "%" if step.get("percent") else None,
        "max_magnitude": step.get("largest", 0.0),
        "first_year": 1940,
    }


def _convert_encoder(step: StoredContent) -> StoredObject:
    fields = {"name": step["name"], "means": step["fill"], "scale": step["scale"][0]}
    if step["kind"] == "text":
        fields |= _rename_keys(step, categories="categories", fold_case="folds_case")
        return StoredObject("CategoricalEncoder", fields)
    fields |= _rename_keys(step, kind="kind", offset="offsets", transform="transform", cofactor="cofactor")
    fields |= _rename_keys(step, limits="clipping_bounds", wild_beyond="outlier_bounds")
    return StoredObject("NumericEncoder", fields | {"unit": "%" if step.get("percent") else ""})
