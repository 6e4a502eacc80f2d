"""Writes the C# constants, structs, options and function imports from the public headers.

Each struct is laid out like its C namesake. Only functions that the hand-written C# calls are
imported, and only the types that those need are written.
"""
import os
import re
from collections.abc import Iterator
from html import escape

from descriptions import pascal
from headers import Headers, Record, Value

# Everything else has its C name in Pascal case, less "dg_".
NAMES = {
    "dg_game_id": "Game", "dg_error": "ErrorCode", "dg_path": "CompactPath",
    "dg_client_emote": "Emote", "dg_client_room": "ListedRoom", "dg_client_rooms": "RoomList",
    "dg_rules.game": "GameRules", "dg_play.detail": "PlayDetail", "dg_ended.match": "MatchId",
    "dg_input": "InputUnion", "dg_event": "RoomEvent", "dg_event.as": "RoomEventBody",
    "dg_client_event": "ClientEventData", "dg_client_event.as": "ClientEventBody",
    "dg_flight": "FlightData", "dg_preview": "PreviewData",
    "dg_client_options": "ClientOptionsData", "dg_room_options": "RoomOptionsData",
    "dg_room_query": "RoomQueryData", "dg_board_query": "BoardQueryData",
}
# Types, members and constants that a game does not see.
INTERNAL = {
    "dg_input", "dg_event", "dg_event.as", "dg_event_type", "dg_roster", "dg_started", "dg_marks",
    "dg_flight", "dg_preview", "dg_objection", "dg_client_event", "dg_client_event.as",
    "dg_client_options", "dg_room_options", "dg_path.length", "dg_place.name",
    "dg_client_options.source_address", "dg_client_options.json", "dg_client_options.resimulate",
    "dg_client_options.load", "dg_client_options.seeded", "dg_client_options.seed",
    "DG_ABI_VERSION", "DG_SIM_VERSION", "DG_RULE_UNCHANGED", "DG_CLIENT_PINS_MAX",
    "dg_room_query", "dg_board_query", "DG_ANY_GAME",
}
# An int32_t with one of these names needs no comment to say which enum it holds.
ENUM_OF_NAME = {"game": "dg_game_id", "phase": "dg_phase"}
# A pointer that is not const is an `out` parameter, except in these, which also read through it.
READ_AND_WRITE = {"dg_bat_track", "dg_setup_read_rules"}
# What a player may state. With a `has_` flag, their text and their structs can be set, or be null.
INPUTS = {"dg_swing", "dg_swipe"}
SCALARS = {"void": "void", "bool": "Flag", "char": "byte", "uint8_t": "byte", "int32_t": "int",
           "int64_t": "long", "uint64_t": "ulong", "double": "double"}

Lines = Iterator[str]


def name_of(c_name: str) -> str:
    return NAMES.get(c_name) or pascal(c_name.removeprefix("dg_").replace(".", "_"))


def camel(name: str) -> str:
    word = name[0] + pascal(name)[1:]
    return "@" + word if word in ("as", "event", "lock", "out", "params") else word


def type_of(value: Value) -> str:
    enum = value.enum or value.type == "int32_t" and ENUM_OF_NAME.get(value.name)
    return name_of(enum) if enum else SCALARS.get(value.type) or name_of(value.type)


def access(c_name: str) -> str:
    return "internal" if c_name in INTERNAL else "public"


def documented(doc: str, line: str) -> Lines:
    if doc:
        yield f"/// <summary>{escape(doc, quote=False)}</summary>"
    yield line


def block(head: str, body: Lines, doc: str = "") -> Lines:
    yield from documented(doc, head)
    yield "{"
    yield from ("    " + line if line else "" for line in "\n".join(body).strip().split("\n"))
    yield from ("}", "")


def source(body: Lines, *preamble: str) -> str:
    return "\n".join([*preamble, *block("namespace Dinger", body)])


def constants(headers: Headers) -> str:
    def members(values: list[tuple[str, int, str]]) -> Lines:
        values = [each for each in values if not each[0].endswith("_COUNT")]
        prefix = os.path.commonprefix([name for name, _, _ in values]).rpartition("_")[0]
        for name, number, doc in values:
            yield from documented(doc, f"{pascal(name.removeprefix(prefix))} = {number},")

    def limits() -> Lines:
        for name, number, doc in headers.enums[""]:
            yield from documented(doc, f"{access(name)} const int {pascal(name[3:])} = {number};")

    def body() -> Lines:
        for name, enum in headers.enums.items():
            if name:
                yield from block(f"{access(name)} enum {name_of(name)}", members(enum))
        yield from block("public static class Limits", limits(),
                         "Text sizes count UTF-8 bytes and a closing NUL.")

    return source(body())


def list_members(headers: Headers, record: Record, member: Value) -> Lines:
    """An array of structs: a buffer of whole words, and a bounds-checked way to read an item."""
    item, name = headers.records[member.type], camel(member.name)
    word, kind = {4: "int", 8: "long"}[item.align], type_of(member)
    yield f"internal fixed {word} {name}[{item.size // item.align} * {member.length}];"
    one, others = member.name.removesuffix("s"), [each.name for each in record.members]
    count = f"{one}_count" if f"{one}_count" in others else "count"
    if count not in others:
        return
    read = (f"fixed ({word}* first = {name}) "
            f"return (({kind}*)first)[Interop.Checked(index, {camel(count)})];")
    yield f"public int {pascal(count)} => {camel(count)};"
    yield from documented(member.doc, f"public {kind} this[int index] {{ get {{ {read} }} }}"
                          if count == "count" else
                          f"public {kind} {pascal(one)}(int index) {{ {read} }}")


def struct_member(headers: Headers, record: Record, member: Value) -> Lines:
    path, name, kind = f"{record.name}.{member.name}", camel(member.name), type_of(member)
    public = NAMES[path] if path in NAMES and path not in headers.records else pascal(member.name)
    siblings = {each.name: each for each in record.members}
    # A number or text with a `has_` flag becomes one property that may be null.
    is_input = record.name in INPUTS
    flag = f"has_{member.name}" in siblings and (member.type in SCALARS or is_input) and camel(
        f"has_{member.name}")
    flagged = siblings.get(member.name[4:]) if member.name.startswith("has_") else None
    is_count = member.type == "int32_t" and member.name.rpartition("_")[2] == "count"
    hidden = path in INTERNAL or record.name in INTERNAL
    place = "[FieldOffset(0)] " if record.is_union else ""
    if member.length and member.type in headers.records:
        yield from list_members(headers, record, member)
    elif member.length:
        yield f"{place}internal fixed {kind} {name}[{member.length}];"
        if member.type == "char" and not hidden:
            text = f"{flag} ? Interop.Text(utf8) : null" if flag else "Interop.Text(utf8)"
            pin = f"fixed (byte* utf8 = {name})"
            setter = f" set {{ {pin} {flag} = Interop.SetText(utf8, {member.length}, value); }}"
            yield from documented(member.doc, f"public string {public} "
                                  f"{{ get {{ {pin} return {text}; }}{setter * is_input} }}")
    elif hidden or is_count or flagged and (flagged.type in SCALARS or is_input):
        yield f"{place}internal {'IntPtr' if member.pointer else kind} {name};"
    elif flag:
        plain = "bool" if kind == "Flag" else kind
        yield f"{kind} {name};"
        yield from documented(member.doc, f"public {plain}? {public} {{ "
                              f"get => Interop.Get<{plain}>({flag}, {name}); "
                              f"set => {name} = Interop.Set(out {flag}, value); }}")
    else:
        yield from documented(member.doc, f"{place}public {kind} {public};")


def needed_records(headers: Headers, functions: list[str]) -> list[Record]:
    names = [each.type for result, parameters in map(headers.functions.__getitem__, functions)
             for each in (result, *parameters)]
    for name in names:
        if name in headers.records:
            names += [each.type for each in headers.records[name].members]
    return [record for name, record in headers.records.items() if name in names]


def structs(headers: Headers, records: list[Record]) -> str:
    def body() -> Lines:
        for record in records:
            layout = "[StructLayout(LayoutKind.Explicit)]\n" if record.is_union else ""
            head = f"{layout}{access(record.name)} unsafe partial struct {name_of(record.name)}"
            yield from block(head, (line for member in record.members
                                    for line in struct_member(headers, record, member)), record.doc)

    return source(body(), "using System;", "using System.Runtime.InteropServices;", "",
                  "#pragma warning disable 169, 649 // C reads and writes these fields.", "")


def options_class(headers: Headers, c_name: str, defaults: str, doc: str) -> Lines:
    """Properties for a struct of options. One that has a default, in brackets, may be null."""
    properties: list[str] = []
    copy = [f"Native.{c_name}_default(out {name_of(c_name)} native{defaults});"]
    options: list[tuple[str, Value, bool]] = []
    for member in headers.records[c_name].members:
        if member.type == "dg_room_rules":
            options += [(f"{camel(member.name)}.{pascal(rule.name)}", rule, True)
                        for rule in headers.records[member.type].members]
        elif f"{c_name}.{member.name}" not in INTERNAL:
            options.append((camel(member.name), member, member.doc.endswith("]")))
    for target, option, nullable in options:
        name, kind = pascal(option.name), type_of(option).replace("Flag", "bool")
        if option.pointer:
            kind, line = "string", f"if ({name} != null) native.{target} = strings.Add({name});"
        elif nullable:
            kind, line = kind + "?", f"if ({name} != null) native.{target} = {name}.Value;"
        else:
            line = f"native.{target} = {name};"
        properties += documented(option.doc, f"public {kind} {name} {{ get; set; }}")
        copy.append(line)
    method = block(f"internal {name_of(c_name)} ToNative(NativeStrings strings)",
                   iter([*copy, "return native;"]))
    return block(f"public sealed class {pascal(c_name[3:])}", iter([*properties, "", *method]), doc)


def options(headers: Headers) -> str:
    return source(iter([
        *options_class(headers, "dg_client_options", ", Limits.AbiVersion",
                       "What is left null takes the library's default, shown in brackets."),
        *options_class(headers, "dg_room_options", "", "What is left null takes the server's "
                       "default, or in a rematch stays as it is."),
        *options_class(headers, "dg_room_query", "", "Which public rooms are wanted."),
        *options_class(headers, "dg_board_query", "", "Which page of a leaderboard is wanted.")]))


def parameter(function: str, value: Value) -> str:
    if value.type == "dg_client":
        return "IntPtr" if function == "dg_client_close" else "ClientHandle"
    if value.type == "char":
        return "[MarshalAs(UnmanagedType.LPUTF8Str)] string" if value.const else "byte*"
    if value.pointer:
        return ("ref " if value.const or function in READ_AND_WRITE else "out ") + type_of(value)
    return "[MarshalAs(UnmanagedType.U1)] bool" if value.type == "bool" else type_of(value)


def imports(headers: Headers, functions: list[str]) -> str:
    def body() -> Lines:
        for name in functions:
            result, parameters = headers.functions[name]
            returned = type_of(result) + "*" * result.pointer
            # A request: it changes the client, and returns an enum dg_error.
            if returned == "int" and any(p.type == "dg_client" and not p.const for p in parameters):
                returned = "ErrorCode"
            returned = {"Client*": "ClientHandle", "Flag": "bool"}.get(returned, returned)
            listed = ", ".join(f"{parameter(name, p)} {camel(p.name)}" for p in parameters)
            yield "[DllImport(Library)]" + " [return: MarshalAs(UnmanagedType.U1)]" * (
                returned == "bool")
            yield f"public static extern {returned} {name}({listed});"

    return source(block("static unsafe partial class Native", body()),
                  "using System;", "using System.Runtime.InteropServices;", "")


def c_types(records: list[Record]) -> str:
    """For the test that measures the C# structs: the C type that each must match."""
    rows = (f'["{name_of(each.name)}"] = "{"union" if each.is_union else "struct"} {each.name}",'
            for each in records if "." not in each.name)
    head = "public static readonly Dictionary<string, string> Of = new Dictionary<string, string>"
    table = iter([head, "{", *("    " + row for row in rows), "};"])
    return source(block("static class CTypes", table), "using System.Collections.Generic;", "")


def called_functions(headers: Headers, code: str) -> list[str]:
    words = set(re.findall(r"\bdg_\w+", code))
    return [name for name in headers.functions if name in words]
