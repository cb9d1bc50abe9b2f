"""pydantic's validation errors as messages that use the config's keys."""

from collections.abc import Iterable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from asom_cli.errors import format_suggestion
from asom_cli.experiment.config.schema import Config

MAX_REPORTED_KEYS = 5
MAX_QUOTED_LENGTH = 60


def format_validation_errors(error: ValidationError, values: dict[str, Any]) -> list[str]:
    """Return one line per invalid key of `values`. A union type has one error per member, and these are joined."""
    messages_by_key: dict[str, list[str]] = {}
    for details in error.errors():
        key = ".".join(
            component[:MAX_QUOTED_LENGTH] for component in _iterate_key_components(details, values)
        )
        messages_by_key.setdefault(key, []).append(_format_error(details))
    lines = [
        (f"  {key}: " if key else "") + "; or ".join(dict.fromkeys(messages))
        for key, messages in messages_by_key.items()
    ]
    return lines[:MAX_REPORTED_KEYS]


def _iterate_key_components(details: ErrorDetails, values: Any) -> Iterator[str]:
    """Yield the components of an error's location that occur in `values`, without pydantic's union tags."""
    for component in details["loc"]:
        if (isinstance(values, dict) and component in values) or (
            isinstance(values, list) and component in range(len(values))
        ):
            values = values[component]  # type: ignore[index]
            yield str(component)
        elif details["type"] == "missing" and component == details["loc"][-1]:
            yield str(component)


def _format_error(details: ErrorDetails) -> str:
    match details["type"]:
        case "extra_forbidden":
            return f"unknown key. {format_suggestion(str(details['loc'][-1]), _list_valid_keys(details['loc'][:-1]))}"
        case "missing":
            return "missing."
        case "union_tag_not_found" | "union_tag_invalid":
            kinds = _index_by_kind(_iterate_models(Config.model_fields["dataset"].annotation))
            return f"requires a valid 'kind'. {format_suggestion(details['ctx'].get('tag', ''), kinds)}"
        case "value_error":
            return str(details["ctx"]["error"])
    return f"{details['msg'].replace('Input should', 'should')}, not {str(details['input'])[:MAX_QUOTED_LENGTH]!r}"


def _list_valid_keys(location: tuple[int | str, ...]) -> list[str]:
    """Return the keys of the config section at pydantic's `location`."""
    models: list[Any] = [Config]
    for component in location:
        if component in models[0].model_fields:
            models = list(_iterate_models(models[0].model_fields[component].annotation))
        elif isinstance(component, str):
            models = [_index_by_kind(models)[component]]
    return [*models[0].model_fields, *([] if location else ["extends"])]


def _index_by_kind(models: Iterable[Any]) -> dict[str, Any]:
    return {model.model_fields["kind"].default: model for model in models}


def _iterate_models(annotation: Any) -> Iterator[type[BaseModel]]:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _iterate_models(argument)
