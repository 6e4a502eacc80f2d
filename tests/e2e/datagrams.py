"""Reads and writes ENet's datagrams."""
import re
import struct

from harness import ROOT

# ENet's commands by number: the length of the fixed part, and where a payload's length is in it.
COMMANDS = {1: (8, None), 2: (48, None), 3: (44, None), 4: (8, None), 5: (4, None), 6: (6, 4),
            8: (24, 6), 10: (12, None), 11: (16, None)}
ACKNOWLEDGE, SEND_RELIABLE = 1, 6
LOOSE_PREFIX = b"\xff\xfe"


def commands_in(datagram):
    """Yields the number of each ENet command, and the slice that holds its payload."""
    at = 4 if datagram[0] & 0x80 else 2
    while at < len(datagram) and not datagram.startswith(LOOSE_PREFIX):
        number = datagram[at] & 0x0f
        fixed, length_at = COMMANDS[number]
        length = struct.unpack_from(">H", datagram, at + length_at)[0] if length_at else 0
        yield number, slice(at + fixed, at + fixed + length)
        at += fixed + length


def messages_in(datagrams):
    """The payloads of unfragmented reliable messages, without repeats."""
    return list(dict.fromkeys(datagram[payload] for datagram in datagrams
                              for number, payload in commands_in(datagram)
                              if number == SEND_RELIABLE))


def connect_datagram(connect_id):
    """As stock ENet writes it."""
    return struct.pack(">HHBBHHBB10I", 0x8fff, 0, 0x82, 0xff, 1, 0, 0xff, 0xff,
                       1400, 65536, 1, 0, 0, 5000, 2, 2, connect_id, 0)


def error_number(code):
    """An error's number, as a DISCONNECT carries it."""
    header = (ROOT / "shared/include/dinger/base.h").read_text()
    return re.findall(r"^ +X\(\w+, (\w+),", header, re.M).index(code)
