"""The YAML dialect of configs: `1e-3` is a float, a column named `NO` is a string, and keys are unique.

The size and depth of a document are limited after alias expansion.
"""

import re
from typing import Any

import yaml

from asom_cli.errors import InputError
from asom_cli.readers.options import FileOptions

MAX_CONFIG_BYTES = 200_000
MAX_DEPTH = 20
MAX_NODES = 20_000
_STRING_OPTIONS = [
    name
    for name, field in FileOptions.model_fields.items()
    if name != "header_row" and field.annotation is not bool
]
_STRING_KEY_PATTERN = re.compile(
    rf"(\.sweep)?\.dataset\.({'|'.join(['path', *_STRING_OPTIONS])})|(\.methods)?\.name|\.proposed"
)
_STRING_TAG, _NULL_TAG, _MERGE_TAG = (f"tag:yaml.org,2002:{name}" for name in ("str", "null", "merge"))


class _ConfigLoader(yaml.SafeLoader):
    depth = 0
    root_key = ""
    """The dotted key of the document within a config, such as `.dataset.label`."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"the nesting depth exceeds the limit of {MAX_DEPTH} levels")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_document(self, node: Any) -> Any:
        _validate_tree(node)
        _tag_strings(node, self.root_key)
        return super().construct_document(node)


class _ConfigDumper(yaml.SafeDumper):
    def represent_config_list(self, values: list[Any]) -> yaml.Node:
        """Represent a list of numbers in flow style, and any other list in block style."""
        is_numeric = all(isinstance(value, int | float) for value in values)
        return self.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=is_numeric)


_ConfigDumper.add_representer(list, _ConfigDumper.represent_config_list)
for _resolver in (_ConfigLoader, _ConfigDumper):
    _resolver.add_implicit_resolver(
        "tag:yaml.org,2002:float",
        re.compile(r"^[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+$"),
        list("-+.0123456789"),
    )


def _validate_tree(root: yaml.Node) -> None:
    """Check the limits and keys with aliases expanded, since aliases can make a small file huge or cyclic."""
    stack, n_nodes, n_characters = [(root, 1)], 0, 0
    while stack:
        node, depth = stack.pop()
        n_nodes += 1
        if isinstance(node, yaml.SequenceNode):
            stack += [(child_node, depth + 1) for child_node in node.value]
        elif isinstance(node, yaml.MappingNode):
            _validate_keys(node)
            n_characters += sum(len(key.value) for key, _ in node.value)
            stack += [(value, depth + 1) for _, value in node.value]
        else:
            n_characters += len(node.value)
        if n_nodes > MAX_NODES or depth > MAX_DEPTH or n_characters > MAX_CONFIG_BYTES:
            raise InputError(
                f"with its aliases expanded, the config exceeds the limit of {MAX_NODES:,} values, "
                f"{MAX_CONFIG_BYTES:,} characters or {MAX_DEPTH} levels"
            )


def _validate_keys(mapping: yaml.MappingNode) -> None:
    line_numbers: dict[str, int] = {}
    for key, _ in mapping.value:
        line_number = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"the key on line {line_number} must be a scalar")
        if key.value in line_numbers:
            raise InputError(
                f"duplicate key '{key.value}', on lines {line_numbers[key.value]} and {line_number}"
            )
        line_numbers[key.value] = line_number


def _tag_strings(node: yaml.Node, dotted_key: str) -> None:
    """Tag keys and names as strings, because YAML 1.1 resolves `NO` to false and `007` to 7."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.tag != _MERGE_TAG:
                key.tag = _STRING_TAG
            _tag_strings(value, f"{dotted_key}.{key.value}")
    elif isinstance(node, yaml.SequenceNode):
        for child_node in node.value:
            _tag_strings(child_node, dotted_key)
    elif node.tag != _NULL_TAG and _STRING_KEY_PATTERN.fullmatch(dotted_key):
        node.tag = _STRING_TAG


def parse_yaml(text: bytes | str, origin: str, root_key: str = "") -> Any:
    """Parse `text` as the value of `root_key` in a config. `origin` names its source in error messages."""
    if len(text) > MAX_CONFIG_BYTES:
        raise InputError(f"{origin} exceeds the limit of {MAX_CONFIG_BYTES:,} bytes for a config.")
    try:
        loader = _ConfigLoader(text)
        loader.root_key = root_key
        return loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        location = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{origin}{location}: not valid YAML: {error.problem}.") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{origin} is not UTF-8 text (byte {error.position}). Save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"{origin}: {error}.") from error


def split_dotted_key(dotted_key: str) -> list[str]:
    """Return the components of `dotted_key`. Raise InputError if there are more than `MAX_DEPTH`."""
    components = dotted_key.split(".")
    if len(components) > MAX_DEPTH:
        raise InputError(
            f"The key '{dotted_key[:40]}...' has {len(components):,} dotted components, "
            f"which exceeds the limit of {MAX_DEPTH}."
        )
    return components


def parse_setting(setting: str, example: str) -> tuple[str, Any]:
    """Return the key and the parsed value of one `--set KEY=VALUE`. The error message quotes `example`."""
    key, separator, text = setting.partition("=")
    if not separator or not (key := key.strip()):
        raise InputError(f"--set {setting}: expected KEY=VALUE, such as {example}.")
    split_dotted_key(key)
    return key, parse_yaml(text, f"--set {key}", f".{key}")


def format_yaml(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=_ConfigDumper, sort_keys=False, allow_unicode=True)
