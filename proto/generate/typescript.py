"""Writes a TypeScript type for each message of the JSON dialect, and for each of its parts."""
import json
from collections.abc import Iterator

from descriptions import Descriptions, Field, Message, Schema, part_of, pascal

FIRST_EVENT_TYPE = 128
SCALARS = {"bool": "boolean", "int": "number", "decimal": "number", "text": "string",
           "hex": "string", "word": "string", "custom": "CompactPath"}
PREAMBLE = """\
// A part named X is as the server writes it. XInput is the same part as the server reads it, where
// fields that have defaults may be left out. A type that differs by game has one form for each.

/** docs/compact-path.md explains how to draw it. */
export interface CompactPath {
    start: number[];
    /** Each is a number of steps, a control point and an end point. */
    pieces: number[][];
    /** Each is a step and what happened there. */
    marks: [number, MarkKind][];
}
"""


def union(names: list[str]) -> str:
    return " | ".join(map(json.dumps, names))


class Module:
    def __init__(self, descriptions: Descriptions) -> None:
        self.games = descriptions.games
        self.declarations: dict[str, str] = {}
        self.enums: dict[tuple[str, ...], str] = {}
        for name, values in (("Game", [game.name for game in self.games]),
                             ("MarkKind", descriptions.marks),
                             ("ErrorCode", [code for code, _ in descriptions.errors])):
            self.enums[tuple(values)] = self.alias(name, union(values))

    def declare(self, name: str, text: str, doc: str = "") -> str:
        text = (f"/** {doc} */\n" if doc else "") + text
        if self.declarations.setdefault(name, text) != text:
            raise SystemExit(f"two different descriptions would both be named {name}")
        return name

    def alias(self, name: str, meaning: str, doc: str = "") -> str:
        return self.declare(name, f"export type {name} = {meaning};\n", doc)

    def interface(self, name: str, body: str, doc: str = "") -> str:
        return self.declare(name, f"export interface {name} {{\n{body}}}\n", doc)

    def type_of(self, field: Field, game: int, as_input: bool) -> str:
        if field.selector:
            return union([self.games[game].name])
        if field.kind == "enum":
            return self.enums.get(tuple(field.names)) or union(field.names)
        if not field.parts:
            return SCALARS[field.kind]
        part = part_of(field, game)
        item = (self.part(part, as_input)[game] if part.fields[0].name
                else self.type_of(part.fields[0], game, as_input))
        return item + "[]" * (field.kind == "list")

    def properties(self, schema: Schema, game: int, as_input: bool,
                   all_optional: bool = False) -> Iterator[str]:
        for field in schema.fields:
            if field.inline:
                yield from self.properties(part_of(field, game), game, as_input,
                                           all_optional or field.presence > 0)
            elif not field.binary_only:
                optional = (field.defaulted or field.presence if as_input
                            else field.quiet or field.presence and not field.nullable)
                kind = self.type_of(field, game, as_input) + " | null" * field.nullable
                yield f"    /** {field.doc} */\n" if field.doc else ""
                yield f"    {field.name}{'?' if optional or all_optional else ''}: {kind};\n"

    def bodies(self, schema: Schema, as_input: bool) -> list[str]:
        return ["".join(self.properties(schema, game, as_input)) for game in range(len(self.games))]

    def by_game(self, name: str, bodies: list[str], doc: str = "") -> list[str]:
        """Declares `name`, and returns the name of the form that it takes in each game."""
        if len(set(bodies)) == 1:
            return [self.interface(name, bodies[0], doc)] * len(bodies)
        forms = [self.interface(pascal(game.name) + name, body)
                 for game, body in zip(self.games, bodies)]
        self.alias(name, " | ".join(forms), doc)
        return forms

    def part(self, schema: Schema, as_input: bool) -> list[str]:
        bodies = self.bodies(schema, as_input)
        differs = as_input and bodies != self.bodies(schema, False)
        return self.by_game(pascal(schema.name) + "Input" * differs, bodies)

    def message(self, message: Message, from_client: bool) -> str:
        name = pascal(message.name) + ("Request" if from_client else "Message")
        types = [game.input_name if message.name == "input" else message.name
                 for game in self.games]
        self.by_game(name, [f'    type: "{word}";\n{body}' for word, body
                            in zip(types, self.bodies(message.schema, from_client))], message.doc)
        return name


def messages(descriptions: Descriptions) -> str:
    module = Module(descriptions)
    requests = [module.message(each, True) for each in descriptions.requests]
    replies = {module.message(each, False): each.type for each in descriptions.replies}
    module.alias("ClientMessage", " | ".join(requests))
    module.alias("ServerMessage", " | ".join(replies))
    module.alias("RoomEvent", " | ".join(name for name, number in replies.items()
                                         if number >= FIRST_EVENT_TYPE))
    # The simulator takes and gives these parts by themselves.
    for schema in (descriptions.setup, descriptions.room_rules, descriptions.traits):
        module.part(schema, True)
        module.part(schema, False)
    module.part(descriptions.play, False)
    module.by_game("GameRulesInput",
                   [module.bodies(game.rules, True)[0] for game in descriptions.games])
    for game in descriptions.games:
        module.part(game.input, True)
        module.part(game.detail, False)
    return "\n".join([PREAMBLE, *module.declarations.values()])
