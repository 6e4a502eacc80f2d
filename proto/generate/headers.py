"""The structs, enums and functions of the public headers, as libclang reads them."""
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from clang import cindex  # type: ignore

Kind = cindex.CursorKind
INCLUDES = ("shared/include", "client-stub/lib/include")


@dataclass
class Value:
    """A struct's member, a parameter or a function's result."""
    name: str
    type: str  # Of one item, or of what is pointed to: "int32_t", "dg_hit" or "dg_play.detail".
    doc: str = ""
    enum: str = ""  # What an int32_t holds, from a comment that begins "enum dg_...".
    length: int = 0  # Of an array.
    pointer: bool = False
    const: bool = False
    offset: int = 0


@dataclass
class Record:
    """A struct or a union. One with no tag is named after the member that holds it."""
    name: str
    doc: str
    is_union: bool
    size: int
    align: int
    members: list[Value]


@cache
def lines_of(path: str) -> list[str]:
    return Path(path).read_text().splitlines()


def comment_beside(cursor: cindex.Cursor) -> str:
    end = cursor.extent.end
    found = re.search(r"/\* (.*) \*/$", lines_of(end.file.name)[end.line - 1])
    return found[1] if found else ""


def comment_above(cursor: cindex.Cursor) -> str:
    start = cursor.extent.start
    above = "\n".join(lines_of(start.file.name)[:start.line - 1])
    before, _, comment = above.rpartition("/* ")
    stands_alone = comment.endswith(" */") and before.rstrip(" ").endswith("\n")
    return " ".join(re.sub(r"\n +\*", "", comment[:-3]).split()) if stands_alone else ""


def tag_of(cursor: cindex.Cursor) -> str:
    """Empty if the type has none. From version 16, libclang describes such a type in words."""
    return str(cursor.spelling) if cursor.spelling.isidentifier() else ""


class Headers:
    """`target` is the platform whose sizes and offsets are wanted."""

    def __init__(self, target: str) -> None:
        self.records: dict[str, Record] = {}
        # Each constant's name, value and doc. Enums with no tag are together, under "".
        self.enums: dict[str, list[tuple[str, int, str]]] = {}
        self.functions: dict[str, tuple[Value, list[Value]]] = {}
        source = "".join(f'#include "{path}"\n' for folder in INCLUDES
                         for path in sorted(Path(folder).glob("dinger/*.h")))
        builtins = subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip()
        flags = [f"--target={target}", "-std=c11", "-ffreestanding", f"-resource-dir={builtins}",
                 *(f"-I{folder}" for folder in INCLUDES)]
        unit = cindex.Index.create().parse("all.c", flags, [("all.c", source)])
        if unit.diagnostics:
            raise SystemExit(str(unit.diagnostics[0]))
        for cursor in unit.cursor.get_children():
            if "/include/dinger/" in cursor.location.file.name:
                self.add(cursor)

    def add(self, cursor: cindex.Cursor) -> None:
        if cursor.kind == Kind.ENUM_DECL:
            self.enums.setdefault(tag_of(cursor), []).extend(
                (each.spelling, each.enum_value, comment_beside(each))
                for each in cursor.get_children())
        elif cursor.kind == Kind.FUNCTION_DECL:
            parameters = [self.value(each, each.type) for each in cursor.get_arguments()]
            self.functions[cursor.spelling] = self.value(cursor, cursor.result_type), parameters
        elif cursor.is_definition():
            self.add_record(cursor.spelling, cursor)

    def add_record(self, name: str, cursor: cindex.Cursor) -> None:
        members = [self.value(each, each.type, name) for each in cursor.type.get_fields()]
        self.records[name] = Record(name, comment_above(cursor), cursor.kind == Kind.UNION_DECL,
                                    cursor.type.get_size(), cursor.type.get_align(), members)

    def value(self, cursor: cindex.Cursor, ctype: cindex.Type, owner: str = "") -> Value:
        value = Value(cursor.spelling, "", comment_beside(cursor) or comment_above(cursor))
        if owner:
            value.offset = cursor.get_field_offsetof() // 8
        if enum := re.match(r"enum (dg_\w+):? ?(.*)", value.doc):
            value.enum, value.doc = enum[1], enum[2][:1].upper() + enum[2][1:]
        if ctype.kind == cindex.TypeKind.CONSTANTARRAY:
            value.length, ctype = ctype.element_count, ctype.element_type
        elif ctype.kind == cindex.TypeKind.POINTER:
            value.pointer, ctype = True, ctype.get_pointee()
        value.const = ctype.is_const_qualified()
        value.type = ctype.spelling.split()[-1].replace("_Bool", "bool")
        declared = ctype.get_declaration()
        if declared.kind in (Kind.STRUCT_DECL, Kind.UNION_DECL) and not tag_of(declared):
            value.type = f"{owner}.{value.name}"
            self.add_record(value.type, declared)
        return value
