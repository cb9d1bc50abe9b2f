"""Conversion between Python values and JSON plus plain arrays. Only declared classes are instantiated."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse
lazy import pyarrow as pa

from asom_cli.errors import InputError
from asom_cli.storage.declarations import ESTIMATORS, RECORDS, Declaration
from asom_cli.storage.stored_form import SCALAR_TYPES, StoredObject

LONG_LIST_LENGTH = 1000
_CLASSES: dict[str, type] = {
    declaration.stored_name: python_class for python_class, declaration in (ESTIMATORS | RECORDS).items()
}


def serialize_value(value: Any, arrays: dict[str, Any]) -> Any:
    """Return `value` as JSON in which every object is {tag: payload}, and add its arrays to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return _serialize_list(value, arrays)
    if isinstance(value, tuple):
        return {"tuple": serialize_value(list(value), arrays)}
    if isinstance(value, dict):
        return {
            "dict": [
                [serialize_value(key, arrays), serialize_value(element, arrays)]
                for key, element in value.items()
            ]
        }
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": serialize_value(value.tolist(), arrays)}  # scikit-learn's feature_names_in_
    if isinstance(value, np.ndarray):
        array_name = f"array{len(arrays)}"
        arrays[array_name] = value
        return {"array": array_name}
    if sparse.issparse(value):
        matrix = value.tocsr()
        return {"csr": serialize_value([matrix.data, matrix.indices, matrix.indptr, matrix.shape], arrays)}
    if isinstance(value, np.random.RandomState):
        return {"random_state": serialize_value(value.get_state(), arrays)}
    if declaration := ESTIMATORS.get(type(value)):
        return {
            "estimator": serialize_value(
                [declaration.stored_name, map_to_keys(declaration, vars(value))], arrays
            )
        }
    if type(value) in RECORDS:
        return {"record": _serialize_list([value], arrays)}
    if isinstance(value, pa.Table):
        sink, write_options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_stream(sink, value.schema, options=write_options) as stream:
            stream.write_table(value)
        return {"table": serialize_value(np.frombuffer(sink.getvalue(), np.uint8), arrays)}
    raise InputError(
        f"Cannot save a {type(value).__name__}: only asom's estimators and plain values are serializable."
    )


def _serialize_list(items: list[Any], arrays: dict[str, Any]) -> Any:
    """Serialize a homogeneous list by column, because a table may have a million ids or 100,000 features."""
    item_types, is_long = set(map(type, items)), len(items) > LONG_LIST_LENGTH
    if is_long and item_types == {str}:
        return {"texts": serialize_value(pa.table({"text": pa.array(items, pa.large_string())}), arrays)}
    if (
        is_long
        and item_types == {np.ndarray}
        and len({(element.shape, element.dtype) for element in items}) == 1
    ):
        return {"stack": serialize_value(np.stack(items), arrays)}
    if len(item_types) == 1 and (declaration := RECORDS.get(type(items[0]))):
        columns = {
            field.name: [getattr(element, field.name) for element in items] for field in fields(items[0])
        }
        return {
            "records": serialize_value([declaration.stored_name, map_to_keys(declaration, columns)], arrays)
        }
    return [
        element if type(element) in SCALAR_TYPES else serialize_value(element, arrays) for element in items
    ]


def deserialize_value(value: Any, arrays: Mapping[str, Any]) -> Any:
    """Return the value that `serialize_value` serialized in the current format."""
    return instantiate_objects(decode_stored_form(value, arrays))


def decode_stored_form(value: Any, arrays: Mapping[str, Any]) -> Any:
    """Decode the output of `serialize_value`, of any format, with a `StoredObject` for each estimator and record."""
    if isinstance(value, list):
        return [
            element if type(element) in SCALAR_TYPES else decode_stored_form(element, arrays)
            for element in value
        ]
    if not isinstance(value, dict):
        return value
    ((tag, serialized_payload),) = value.items()
    payload = decode_stored_form(serialized_payload, arrays)
    match tag:
        case "tuple":
            return tuple(payload)
        case "dict":
            return dict(payload)
        case "objects":
            return np.array(payload, dtype=object)
        case "texts":
            return payload["text"].to_pylist()
        case "table":
            return read_arrow_stream(payload)
        case "stack":
            return list(payload)
        case "record":
            return payload[0]
        case "records":
            class_name, columns = payload
            rows = zip(*columns.values(), strict=True)
            return [StoredObject(class_name, dict(zip(columns, row, strict=True))) for row in rows]
        case "array":
            return arrays[payload]
        case "csr":
            matrix = sparse.csr_array(tuple(payload[:3]), payload[3])
            matrix.check_format()
            return matrix
        case "random_state":
            random_state = np.random.RandomState(0)
            random_state.set_state(payload)
            return random_state
        case "estimator":
            return StoredObject(*payload)
    raise ValueError(f"unknown tag {tag[:40]!r}")


def instantiate_objects(value: Any) -> Any:
    """Return `value` with each `StoredObject` replaced by an instance of its declared class."""
    if isinstance(value, list | tuple):
        return type(value)(_instantiate_items(value))
    if isinstance(value, dict):
        return dict(zip(value, _instantiate_items(value.values()), strict=True))
    if not isinstance(value, StoredObject):
        return value
    if not (python_class := _CLASSES.get(value.class_name)):
        raise ValueError(f"undeclared class {value.class_name!r}")
    if python_class in RECORDS:
        return python_class(**map_to_attributes(RECORDS[python_class], instantiate_objects(value.fields)))
    estimator = python_class()
    vars(estimator).update(map_to_attributes(ESTIMATORS[python_class], instantiate_objects(value.fields)))
    return estimator


def _instantiate_items(items: Iterable[Any]) -> list[Any]:
    return [element if type(element) in SCALAR_TYPES else instantiate_objects(element) for element in items]


def map_to_keys(declaration: Declaration, attribute_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `attribute_values` under their stored keys."""
    stored_keys = {attribute: key for key, attribute in declaration.attributes.items()}
    if undeclared_names := sorted(attribute_values.keys() - stored_keys.keys()):
        raise InputError(
            f"Cannot save {declaration.stored_name}: the attribute '{undeclared_names[0]}' has no stored key in "
            "asom_cli.storage.declarations. Delete the attribute, or declare it."
        )
    return {stored_keys[attribute]: value for attribute, value in attribute_values.items()}


def map_to_attributes(declaration: Declaration, stored_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `stored_values` under their Python attribute names."""
    try:
        return {declaration.attributes[key]: value for key, value in stored_values.items()}
    except KeyError as error:
        raise ValueError(f"undeclared key {error} in {declaration.stored_name}") from error


def read_arrow_stream(buffer: Any) -> pa.Table:
    table = pa.ipc.open_stream(pa.py_buffer(buffer)).read_all()
    table.validate(full=True)
    return table
