"""Migrations of stored estimators."""

from asom_cli.storage.stored_form import StoredContent, StoredObject, find_objects


def separate_auto_from_som(content: StoredContent) -> None:
    """Format 1 stored a display SOM in `auto`. From format 2, only `AutoClustering` has one."""
    for auto_estimator in list(find_objects(content, "auto")):
        if auto_estimator is content["estimator"]:
            auto_estimator.class_name = "AutoClustering"
        else:
            for key in ("som", "som_", "neurons_"):
                auto_estimator.fields.pop(key, None)


def convert_auto_to_rule(content: StoredContent) -> None:
    """Format 1 stored one partition of `auto` in separate keys, and never used cosine distance on dense data."""
    for auto_estimator in [*find_objects(content, "auto"), *find_objects(content, "AutoClustering")]:
        fields = auto_estimator.fields
        if "numbers_" not in fields:
            continue
        label_mapping, mixture = fields.pop("numbers_"), fields.pop("mixture_")
        anchors, anchor_labels = fields.pop("anchors_", None), fields.pop("anchor_labels_", None)
        if mixture:
            fields["rule_"] = {"mixture": mixture, "clusters": label_mapping}
        else:
            fields["rule_"] = {"anchors": anchors, "clusters": label_mapping[anchor_labels]}
        fields["space_"] = {
            "origin": fields.pop("origin_"),
            "axes": fields.pop("axes_"),
            "by_direction": False,
        }
        fields["alternative_rules_"] = []


def add_empty_alternatives(content: StoredContent) -> None:
    """Format 1 stored no alternative partitions in fitted clusterers."""
    for estimator in find_objects(content.get("estimator")):
        if "cluster_centers_" in estimator.fields:
            estimator.fields["alternatives_"] = []


def remove_detached_model(content: StoredContent) -> None:
    """Format 2 stored `model_ = None` in a `MapClustering` that had been loaded and then refitted."""
    for estimator in find_objects(content.get("estimator"), "MapClustering"):
        estimator.fields.pop("model_", None)


def convert_auto_to_records(content: StoredContent) -> None:
    """Format 2 stored the space and the classifiers of `auto` as dicts."""

    def convert_rule(rule: StoredContent) -> StoredObject:
        mixture = StoredObject("StudentMixture", rule["mixture"]) if "mixture" in rule else None
        fields = {"clusters": rule["clusters"], "mixture": mixture, "anchors": rule.get("anchors")}
        return StoredObject("Classifier", fields)

    for auto_estimator in [*find_objects(content, "auto"), *find_objects(content, "AutoClustering")]:
        if "rule_" in (fields := auto_estimator.fields):
            fields["space_"] = StoredObject("FeatureSpace", fields["space_"])
            fields["rule_"] = convert_rule(fields["rule_"])
            fields["alternative_rules_"] = [convert_rule(rule) for rule in fields["alternative_rules_"]]
