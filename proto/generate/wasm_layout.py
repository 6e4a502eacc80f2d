"""Writes where each field of the simulation's structs lies in WebAssembly memory, and what it may
hold. The JSON is built into the module, and simulator.js and structs.js declare its shape."""
import json

from descriptions import Descriptions, Schema, part_of
from headers import Headers

STRUCTS = ("setup", "traits", "input", "play", "flight", "marks", "mark", "preview", "vec3",
           "objection", "bat_tracker")


def fields(schema: Schema, game: int) -> list[dict[str, object]]:
    return [{"name": field.name, "kind": "inline" if field.inline else field.kind,
             "offset": field.offset, "size": field.size, "presence": field.presence,
             "optional": field.defaulted or field.presence > 0, "nullable": field.nullable,
             "quiet": field.quiet, "min": field.min, "max": field.max,
             "scale": 10 ** field.decimals, "countOffset": field.count_offset, "names": field.names,
             "fields": fields(part_of(field, game), game) if field.parts else []}
            for field in schema.fields]


def layout(descriptions: Descriptions, notice: str) -> str:
    headers = Headers("wasm32")
    records = {name: headers.records[f"dg_{name}"] for name in STRUCTS}
    constants = {name: value for name, value, _ in headers.enums[""]}
    return json.dumps({
        "notice": notice,
        "games": [{"name": game.name, "setup": fields(descriptions.setup, index),
                   "input": fields(game.input, index), "play": fields(descriptions.play, index)}
                  for index, game in enumerate(descriptions.games)],
        "traits": fields(descriptions.traits, 0),
        "markNames": descriptions.marks,
        "sizes": {name: record.size for name, record in records.items()},
        "offsets": {name: {member.name: member.offset for member in record.members}
                    for name, record in records.items()},
        "stepsPerSecond": constants["DG_STEPS_PER_SECOND"],
    }, separators=(",", ":")).replace('{"name"', '\n{"name"') + "\n"
