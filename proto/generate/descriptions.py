"""The field descriptions, as describe.c prints them. shared/fields.h explains each setting."""
from __future__ import annotations

import json
from types import SimpleNamespace
from typing import Protocol, cast


class Field(Protocol):
    name: str  # Empty for a list item that is a bare value.
    doc: str
    kind: str
    offset: int
    size: int  # Of one item, for a list.
    presence: int
    count_offset: int
    min: float
    max: float  # A list's capacity.
    decimals: int
    defaulted: bool
    quiet: bool
    inline: bool
    nullable: bool
    selector: bool
    binary_only: bool
    names: list[str]
    parts: list[Schema]  # An object's or an item's schema, or one for each game.


class Schema(Protocol):
    name: str
    fields: list[Field]


class Message(Protocol):
    name: str
    doc: str
    type: int
    schema: Schema


class Game(Protocol):
    name: str
    input_name: str
    rules: Schema
    input: Schema
    detail: Schema


class Descriptions(Protocol):
    requests: list[Message]
    replies: list[Message]
    setup: Schema
    room_rules: Schema
    traits: Schema
    play: Schema
    marks: list[str]
    games: list[Game]
    errors: list[tuple[str, str]]  # Each code's name and sentence.


def read(text: str) -> Descriptions:
    return cast(Descriptions, json.loads(text, object_hook=lambda keys: SimpleNamespace(**keys)))


def part_of(field: Field, game: int) -> Schema:
    return field.parts[game if len(field.parts) > 1 else 0]


def pascal(words: str) -> str:
    return words.replace("'s", "").replace("_", " ").title().replace(" ", "")
