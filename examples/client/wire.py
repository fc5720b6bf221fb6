"""The encoding of Enfilade's protocol, as docs/protocol.md gives it."""

import struct
from dataclasses import dataclass
from enum import IntEnum

VERSION = 1
CORRECTION = 8  # The `via` of a `Place` that turns down a move.
MORE = 0x80  # Set on every byte of a `uint` but the last.

Point = tuple[float, float, float]


class Up(IntEnum):
    """The messages that this client sends."""

    HELLO = 0
    MOVE = 1
    SAY = 3


class Down(IntEnum):
    """The server's messages that this client heeds."""

    WELCOME = 0
    PLACE = 4
    JOINED = 5
    LEFT = 6
    CROWD = 7
    SAID = 8


@dataclass(frozen=True)
class Stance:
    """Where a visitor's feet are, in metres, and which way they look, in degrees."""

    layer: str
    position: Point
    yaw: float
    pitch: float
    footing: int
    fourth: tuple[float, ...] | None = None


def uint(number: int) -> bytes:
    """Encode a number seven bits at a time, lowest first."""
    rest, low = divmod(number, MORE)
    return bytes([low | MORE]) + uint(rest) if rest else bytes([low])


def text(words: str) -> bytes:
    """Encode a text, after its length in bytes."""
    data = words.encode()
    return uint(len(data)) + data


def hello(secret: str, name: str, room: str, token: str) -> bytes:
    """Encode `Hello`."""
    return uint(Up.HELLO) + uint(VERSION) + text(secret) + text(name) + text(room) + text(token)


def move(epoch: int, to: Stance) -> bytes:
    """Encode `Move`."""
    pose = struct.pack("<3d2f", *to.position, to.yaw, to.pitch)
    fourth = uint(0) if to.fourth is None else uint(1) + struct.pack("<5d", *to.fourth)
    return uint(Up.MOVE) + uint(epoch) + text(to.layer) + pose + uint(to.footing) + fourth


def say(line: str) -> bytes:
    """Encode `Say`."""
    return uint(Up.SAY) + text(line)


class Reader:
    """Takes the fields of one message, in order."""

    def __init__(self, message: bytes) -> None:
        """Start at the message's number."""
        self._rest = memoryview(message)

    def take(self, count: int) -> bytes:
        """Read so many bytes."""
        if count > len(self._rest):
            raise ValueError("The server's message ends too soon")
        taken, self._rest = self._rest[:count], self._rest[count:]
        return bytes(taken)

    def uint(self) -> int:
        """Read a `uint`, which is also a list's count and a choice's number."""
        [byte] = self.take(1)
        return byte if byte < MORE else byte - MORE + MORE * self.uint()

    def signed(self) -> int:
        """Read an `int`."""
        half, is_negative = divmod(self.uint(), 2)
        return ~half if is_negative else half

    def boolean(self) -> bool:
        """Read a `bool`, which is also whether an optional field follows."""
        return self.take(1) != b"\0"

    def text(self) -> str:
        """Read a `text`."""
        return self.take(self.uint()).decode()

    def stance(self) -> Stance:
        """Read a `stance`."""
        layer = self.text()
        x, y, z, yaw, pitch = struct.unpack("<3d2f", self.take(32))
        footing = self.uint()
        fourth = struct.unpack("<5d", self.take(40)) if self.uint() else None
        return Stance(layer, (x, y, z), yaw, pitch, footing, fourth)


@dataclass
class Figure:
    """One of the crowd. Its feet stay in whole centimetres, so that shifts add up with no drift."""

    layer: str
    centimetres: tuple[int, ...] = (0, 0, 0)
    yaw: float = 0
    pitch: float = 0
    w: float = 0

    @property
    def position(self) -> Point:
        """The feet, in metres."""
        x, y, z = self.centimetres
        return x / 100, y / 100, z / 100

    def shift(self, fields: Reader) -> None:
        """Read the end of a `shift`. That of a `spot` is the same, from the origin."""
        self.centimetres = tuple(was + fields.signed() for was in self.centimetres)
        yaw, self.pitch = struct.unpack("Bb", fields.take(2))
        self.yaw = yaw * 360 / 256


def apply_crowd(figures: dict[int, Figure], fields: Reader) -> None:
    """Apply `Crowd` to the figures, which are kept by tag: those gone, come, moved, and moved along W."""
    for _ in range(fields.uint()):
        del figures[fields.uint()]
    for _ in range(fields.uint()):
        tag = fields.uint()
        figures[tag] = Figure(layer=fields.text())
        figures[tag].shift(fields)
    for _ in range(fields.uint()):
        figures[fields.uint()].shift(fields)
    for _ in range(fields.uint()):
        tag = fields.uint()
        figures[tag].w = fields.signed() / 100
