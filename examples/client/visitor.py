"""Join a served Enfilade world, greet the room, and walk in a circle while printing what goes on.

It is written from docs/protocol.md alone, and wire.py has the encoding.
"""

import argparse
import asyncio
import math
import os
import secrets
import sys
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

import wire
from wire import Down, Figure, Reader, Stance

MOVES_A_SECOND = 20
METRES_A_SECOND = 1.0
CIRCLE_RADIUS = 1.0
LARGEST_MESSAGE = 16 * 2**20


class Visitor:
    """One session: what the server has told us so far, and what we do about it."""

    def __init__(self, socket: ClientConnection) -> None:
        """Know nothing yet."""
        self.socket = socket
        self.id = 0
        self.epoch = 0
        self.stance: Stance | None = None
        self.names: dict[int, str] = {}
        self.figures: dict[int, Figure] = {}

    async def hear(self) -> None:
        """Take in the server's next message. Its later fields, and other messages, are passed over."""
        fields = Reader(await self.socket.recv(decode=False))
        match fields.uint():
            case Down.WELCOME:
                self.id = fields.uint()
                self.names[self.id] = fields.text()
            case Down.PLACE:
                self.epoch, self.stance = fields.uint(), fields.stance()
                via, through = fields.uint(), fields.text() if fields.boolean() else None
                if via == wire.CORRECTION and through == "wall":
                    self.stance = replace(self.stance, yaw=self.stance.yaw + 180)
            case Down.JOINED:
                who = fields.uint()
                self.names[who] = fields.text()
                print(f"{self.names[who]} is here")
            case Down.LEFT:
                print(f"{self.names.pop(fields.uint(), 'Somebody')} has left")
            case Down.CROWD:
                wire.apply_crowd(self.figures, fields)
            case Down.SAID:
                print(f"{self.describe(fields.uint())}: {fields.text()}")

    def describe(self, who: int) -> str:
        """Name a visitor, and say where they are if they are in sight."""
        name = self.names.get(who, "Somebody")
        if figure := self.figures.get(2 * who):  # The odd tags are mirrors.
            x, y, z = figure.position
            return f"{name} (in {figure.layer} at {x:.2f}, {y:.2f}, {z:.2f}, facing {figure.yaw:.0f})"
        return name

    async def step(self) -> None:
        """Go one move further round the circle, which starts afresh wherever a `Place` puts us."""
        if self.stance is None:
            return
        stride = METRES_A_SECOND / MOVES_A_SECOND
        heading = math.radians(self.stance.yaw) + stride / CIRCLE_RADIUS
        x, y, z = self.stance.position
        ahead = x + stride * math.sin(heading), y, z + stride * math.cos(heading)
        self.stance = replace(self.stance, position=ahead, yaw=math.degrees(heading) % 360)
        await self.socket.send(wire.move(self.epoch, self.stance))

    async def listen(self, seconds: float) -> None:
        """Hear all that comes in so long. A `recv` that is cancelled loses nothing."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    await self.hear()


async def visit(url: str, name: str, token: str, seconds: float) -> None:
    """Join the server at `url`, which may end in `?room=NAME` and `#token=TOKEN`, and stay for so long."""
    parts = urlsplit(url)
    [room, *_] = parse_qs(parts.query).get("room", [""])
    token = token or parts.fragment.removeprefix("token=")
    address = f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}{parts.path.rstrip('/')}/socket"
    # A new secret is a new visitor. To be remembered, keep one for each server.
    secret = secrets.token_hex(16)

    # The library answers the server's pings.
    async with connect(address, compression=None, max_size=LARGEST_MESSAGE) as socket:
        visitor = Visitor(socket)
        await socket.send(wire.hello(secret, name, room, token))
        while visitor.stance is None:
            await visitor.hear()
        await socket.send(wire.say("Hello from Python!"))

        clock = asyncio.get_running_loop().time
        until = clock() + seconds
        with suppress(asyncio.CancelledError):  # After Ctrl+C, too, we close with 1000 and not as a failure.
            while clock() < until:
                await visitor.step()
                await visitor.listen(1 / MOVES_A_SECOND)


def main() -> None:
    """Visit the server on the command line, and exit with 1 if it refuses us or is lost."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="what `enfilade serve` printed, such as http://127.0.0.1:7420")
    parser.add_argument("--name", required=True, help="what the others see you as")
    parser.add_argument("--token", default=os.getenv("ENFILADE_TOKEN", ""), help="an invitation; or set ENFILADE_TOKEN")
    parser.add_argument("--seconds", type=float, default=math.inf, help="how long to stay; by default, until Ctrl+C")
    options = parser.parse_args()
    try:
        asyncio.run(visit(options.url, options.name, options.token, options.seconds))
    except ConnectionClosed as closed:
        sys.exit(f"{closed.rcvd.reason} ({closed.rcvd.code})" if closed.rcvd else "The connection was lost")
    except (OSError, ValueError, WebSocketException) as error:
        sys.exit(f"Cannot visit: {error}")


if __name__ == "__main__":
    main()
