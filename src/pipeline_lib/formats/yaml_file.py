"""YAML as people type it, and validation messages that name the key and its line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from pipeline_lib.errors import InputError, InputErrors

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 200_000  # with aliases expanded
MAX_FAULTS = 100  # told at once
PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,99})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}


class _Loader(yaml.CSafeLoader):
    """Unlike YAML 1.1, takes `1e-3` as a number and leaves `010`, `no` and `12:30` as text."""

    yaml_implicit_resolvers: ClassVar[dict] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"({form})$")) for tag, form in PLAIN_SCALARS.items()]
    }


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a file. Keys are always text, and an empty file is an empty mapping."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the path") from None
    if len(content) > MAX_BYTES:
        raise InputError(path, f"is over the limit of {MAX_BYTES:,} bytes", "Check that it is the right file")
    try:
        _check_size(path, content)
        root = yaml.compose(content, _Loader)
        if root is None:
            return {}
        _settle_keys(path, root)
        data = _Loader("").construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, content, error) from None
    except yaml.YAMLError:
        raise InputError(path, "is not UTF-8 text", "Save it as plain text in UTF-8") from None
    except (ValueError, LookupError, AttributeError):  # what PyYAML raises for `!!int abc` and the like
        raise InputError(path, "has a value that does not fit its `!!` tag", "Remove the tag") from None
    if not isinstance(data, dict | None):
        raise InputError(path, "holds no settings", "Write `key: value` lines, with a space after the colon")
    return data or {}


def _check_size(path: Path, content: bytes) -> None:
    """Walk the parser's events, so that nothing is built until it is known to be small."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, _Loader):
        values += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            anchor_sizes[event.anchor] = MAX_VALUES  # an alias within its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first = opened.pop()
            anchor_sizes[anchor] = values - first
        if len(opened) > MAX_DEPTH or values > MAX_VALUES:
            cause = f"is over the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values, aliases expanded"
            raise InputError(path, cause, "Simplify it")


def _settle_keys(path: Path, node: yaml.Node) -> None:
    """Make every key text and refuse repeats, of which PyYAML would keep the last."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _settle_keys(path, item)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(path, "a key is not a name", "Put text with braces in quotes", line=line)
            if key.value in lines:
                cause = f"`{key.value}` is already set on line {lines[key.value]}"
                raise InputError(path, cause, "Keep one of the two", line=line)
            lines[key.value] = line
            if key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"
            _settle_keys(path, value)


def _syntax_error(path: Path, content: bytes, error: yaml.MarkedYAMLError) -> InputError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if re.match(rb" *\t", b"".join(content.splitlines()[line - 1 : line])):
        return InputError(path, "is indented with a tab, which YAML forbids", "Use spaces", line=line)
    if (place := content.find("\N{NO-BREAK SPACE}".encode())) >= 0:
        line = content.count(b"\n", 0, place) + 1
        return InputError(path, "has a no-break space, as pasted text may", "Type a plain space", line=line)
    cause = "is not valid YAML: " + ", ".join(filter(None, [error.context, error.problem]))
    remedy = "Check indents and brackets, and put single quotes round text with a colon, *, { or backslash"
    return InputError(path, cause, remedy, line=line)


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Sections are merged key by key; any other value is replaced."""
    result = dict(base)
    for key, value in overrides.items():
        both_sections = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_sections else value
    return result


def validated(model: type[Model], data: Mapping[str, Any], source: Path | str) -> Model:
    """`data` as `model`, or all its faults. If `source` is the Path of the YAML file, they carry lines."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
    from_file = isinstance(source, Path) and source.is_file()
    root = yaml.compose(Path(source).read_bytes(), _Loader) if from_file else None
    problems: dict[str, InputError] = {}
    for fault in faults[:MAX_FAULTS]:
        location = _typed_location(data, fault)
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
        cause, remedy = _explain(model, key, fault)
        if not _follows_from_another(fault, faults[:MAX_FAULTS]):
            problems.setdefault(key, InputError(source, cause, remedy, line=_line(root, location)))
    raise InputErrors(list(problems.values()))


def _follows_from_another(fault: Mapping[str, Any], faults: Sequence[Mapping[str, Any]]) -> bool:
    """A misspelt key is missing too, and a list is too short without its faulty item."""
    place = fault["loc"]
    if fault["type"] == "missing":
        unknown = [each["loc"] for each in faults if each["type"] == "extra_forbidden"]
        return bool(
            get_close_matches(str(place[-1]), [k[-1].lower() for k in unknown if k[:-1] == place[:-1]])
        )
    return fault["type"] == "too_short" and any(each["loc"][:-1] == place for each in faults)


def _typed_location(data: Any, fault: Mapping[str, Any]) -> Location:
    """The fault's place as the user typed it, without the names of union members that pydantic adds."""
    location = []
    for part in fault["loc"]:
        in_list = isinstance(data, list | tuple) and isinstance(part, int) and part < len(data)
        if in_list or (isinstance(data, Mapping) and part in data):
            location.append(part)
            data = data[part]
    return [*location, fault["loc"][-1]] if fault["type"] == "missing" else location


def _explain(model: type[BaseModel], key: str, fault: Mapping[str, Any]) -> tuple[str, str]:
    if fault["type"] == "extra_forbidden":
        known = _known_keys(model, fault["loc"][:-1])
        nearest = get_close_matches(str(fault["loc"][-1]).lower(), known, n=1)
        remedy = f"Change it to `{nearest[0]}`" if nearest else f"The keys here are {', '.join(known)}"
        return f"`{key}` is not a known key", remedy
    if fault["type"] == "missing":
        return f"`{key}` is missing", "Add it"
    if fault["type"] == "value_error":
        cause, _, remedy = str(fault["ctx"]["error"]).rstrip(".").partition(". ")
        return f"`{key}`: {cause}" if key else cause, remedy or "Correct it"
    if fault["input"] is None:
        return f"`{key}` is empty", "Give it a value, or remove the line"
    wanted = re.sub("dictionary.*", "set of `key: value` lines", fault["msg"]).replace("tuple", "list")
    return f"`{key}` cannot be {fault['input']!r:.60}", wanted.replace("Input", "It").replace("Tuple", "It")


def _known_keys(model: type[BaseModel], location: Location) -> list[str]:
    models = [model]
    for part in location:
        fields = [each.model_fields[part] for each in models if part in each.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return list(dict.fromkeys(name for each in models for name in each.model_fields))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if hasattr(annotation, "model_fields"):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _line(node: Any, location: Location) -> int | None:
    """The line of the deepest part of `location` that the file holds."""
    line = None
    for part in location:
        if isinstance(node, yaml.MappingNode):
            matches = [(key, value) for key, value in node.value if key.value == part]
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            matches = [(item, item) for item in node.value[part : part + 1]]
        else:
            matches = []
        if not matches:
            break
        start, node = matches[0]
        line = start.start_mark.line + 1
    return line
