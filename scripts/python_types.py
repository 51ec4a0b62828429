#!/usr/bin/env python3
"""Writes the Python types of `report` and `diff` from their schemas. --check fails if they are stale."""

import json
import keyword
import sys
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
TARGET = PROJECT / "python/att_launch/results/_generated.py"
HEAD = '''"""Generated from schemas/ by scripts/python_types.py. The schemas describe each key."""

# fmt: off
# ruff: noqa: E501, I001
from __future__ import annotations

from typing import Literal, TypedDict
'''
ROOTS = {"Report": "report.schema.json", "Diffs": "diff.schema.json"}
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

Schema = dict[str, Any]


def annotation(schema: Schema) -> str:
    if "$ref" in schema:
        return type_name(schema["$ref"].rpartition("/")[2])
    if "oneOf" in schema:
        return f"Literal[{', '.join(json.dumps(word['const']) for word in schema['oneOf'])}]"
    if "anyOf" in schema:
        return " | ".join(map(annotation, schema["anyOf"]))
    kind = schema["type"]
    if isinstance(kind, list):
        return " | ".join(annotation({**schema, "type": each}) for each in kind)
    if kind == "array":
        return f"list[{annotation(schema['items'])}]"
    if kind == "object":
        return f"dict[str, {annotation(schema['additionalProperties'])}]"
    return SCALARS[kind]


def type_name(name: str) -> str:
    """Python has a Warning of its own."""
    return "Remark" if name == "Warning" else name


def definition(name: str, schema: Schema) -> str:
    if "properties" not in schema:
        return f"{name} = {annotation(schema)}"
    keys = {key: annotation(value) for key, value in schema["properties"].items()}
    is_total = keys.keys() <= set(schema["required"])
    totality = "" if is_total else ", total=False"
    if any(map(keyword.iskeyword, keys)):
        return f'{name} = TypedDict("{name}", {json.dumps(keys)}{totality})'
    return f"class {name}(TypedDict{totality}):" + "".join(f"\n    {key}: {keys[key]}" for key in keys)


def module() -> str:
    schemas = {name: json.loads((PROJECT / "schemas" / file).read_text()) for name, file in ROOTS.items()}
    for root in list(schemas.values()):
        schemas |= {type_name(name): schema for name, schema in root["$defs"].items()}
    return "\n".join([HEAD, *(definition(name, schema) + "\n" for name, schema in schemas.items())])


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        TARGET.write_text(module())
    elif TARGET.read_text() != module():
        sys.exit(f"{TARGET} is stale; run scripts/python_types.py")
