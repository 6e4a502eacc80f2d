"""Writes docs/messages.md."""
from collections.abc import Iterator

from descriptions import Descriptions, Field, Schema

INT32_MAX = 2**31 - 1
INTRODUCTION = """\
# Messages

[The protocol](protocol.md) says how the messages are used and encoded. The number in a heading is
the type's byte.

A name in *italics* is one of the [parts](#parts). Where the field is "…", that part's
fields stand directly in the JSON object. Where there are two parts, the game decides.
JSON may leave out a field that is *defaulted* or *optional*, and has `null` for a missing
one that is *nullable*."""


def presence_of(field: Field) -> str:
    if field.binary_only:
        return "binary only"
    if field.presence:
        return "nullable" if field.nullable else "optional"
    return "defaulted" if field.defaulted else ""


def name_of(part: Schema) -> str:
    """An event has the same name as the body that it wraps."""
    is_event = any(inner.name == part.name for field in part.fields for inner in field.parts)
    return f"{part.name} event" if is_event else part.name


def page(descriptions: Descriptions) -> str:
    parts: list[Schema] = []  # Each part that a table mentions gets a table of its own.

    def type_of(field: Field) -> str:
        if field.kind in ("int", "decimal"):
            return (("integer" if field.kind == "int" else "decimal")
                    + f", {field.min} to {field.max}" * (field.max < INT32_MAX)
                    + f", {field.decimals} places" * (field.decimals > 0))
        if field.names == [code for code, _ in descriptions.errors]:
            return "an [error code](#error-codes)"
        if field.parts:
            prefix = f"list of up to {field.max}: " * (field.kind == "list")
            if not field.parts[0].fields[0].name:
                return prefix + type_of(field.parts[0].fields[0])
            parts.extend(part for part in field.parts if part not in parts)
            return prefix + " or ".join(f"*{name_of(part)}*" for part in field.parts)
        return {"bool": "boolean", "enum": ", ".join(f"`{name}`" for name in field.names),
                "text": f"text, up to {field.size - 1} bytes", "hex": f"hex of {field.size} bytes",
                "word": "word of 8 bytes", "custom": "[compact path](compact-path.md)"}[field.kind]

    def table(schema: Schema) -> Iterator[str]:
        if schema.fields:
            yield "\n| Field | Type | Presence | Meaning |\n|---|---|---|---|"
        for field in schema.fields:
            name = "…" if field.inline else f"`{field.name}`"
            yield f"| {name} | {type_of(field)} | {presence_of(field)} | {field.doc} |"

    lines = [INTRODUCTION]
    inputs = "`, `".join(game.input_name for game in descriptions.games)
    for title, messages in (("From a client", descriptions.requests),
                            ("From the server", descriptions.replies)):
        lines.append(f"\n## {title}")
        for message in messages:
            name = inputs if message.name == "input" else message.name
            lines += [f"\n### `{name}` ({message.type})\n\n{message.doc}", *table(message.schema)]
    lines.append("\n## Parts")
    for part in parts:
        lines += [f"\n### *{name_of(part)}*", *table(part)]
    lines.append("\n## Error codes\n\n| Number | Code | Meaning |\n|---|---|---|")
    lines += [f"| {number} | `{code}` | {text} |"
              for number, (code, text) in enumerate(descriptions.errors) if number]
    return "\n".join(lines) + "\n"
