"""What the screens over the island share: the view, the player's stick, the instruments and the map."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
import pyray as rl
from pyray import KeyboardKey as Key
from scipy.ndimage import zoom

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length, square_up, unit
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import UP
from mockingbird_ml.sandbox.race import GATES, Track
from mockingbird_ml.sandbox.window import gamepad, shapes
from mockingbird_ml.sandbox.window.air import PLAYER_COLOUR, WORLD, Air
from mockingbird_ml.sandbox.window.app import App, Screen
from mockingbird_ml.sandbox.window.cockpit import Stick
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN, MARGIN, RED, SOFT, WHITE
from mockingbird_ml.sandbox.window.saves import Trail
from mockingbird_ml.sandbox.window.shapes import Triangles

FLYING_KEYS = [("W", "thrust"), ("A D", "roll"), ("Mouse", "pitch and yaw")]

_MAP_SIZE = 132
_MOST_TRAIL_POINTS = 2400  # ten minutes; older flights still train, but are not drawn


class IslandScreen(Screen):
    tick = WORLD.tick

    def __init__(self, app: App, air: Air) -> None:
        super().__init__(app)
        self.air, self.stick = air, Stick()
        self.trails = app.saves.trails()
        self.track: Track | None = None  # whose hoops are shown
        self.next_hoop: int | None = None
        self.labels: dict[int, str] = {}  # over the planes of these rows
        self._frames = 0

    def read_stick(self, seconds: float) -> None:
        self._frames += 1
        # Capturing the mouse makes it leap, which is no movement of the player's.
        mouse = rl.get_mouse_delta() if self._frames > 3 else rl.Vector2(0, 0)
        roll = rl.is_key_down(Key.KEY_D) - rl.is_key_down(Key.KEY_A)
        up = mouse.y if self.app.invert_mouse else -mouse.y
        self.stick.move(rl.is_key_down(Key.KEY_W) or gamepad.thrust(), roll, mouse.x, up, seconds, gamepad.sticks())

    def draw_view(self, row: int, seconds: float, by_hand: bool, trails: bool = False) -> None:
        """The island from behind one plane, or from beside where it came down."""
        camera, shown = self.app.scene.camera, self.air.shown(self.app.since_step)
        if self.air.flying[row]:
            camera.chase(shown, row, seconds, close=by_hand)
        else:
            camera.watch(self.air.stopped_at[row], seconds)
        solid, sheer = self.air.looks(shown, camera.eye)
        if self.air.flying[row] and not by_hand:
            above, size = shown.position[row] + 4.5 * camera.axes[:, 1], camera.axes * (0.5, 0.75, 0.5)
            solid.append(shapes.shard().placed(above[None], size[None], shade=0.3))
        if trails:
            sheer += trail_ribbons(self.trails, camera.eye)
        if self.track:
            solid.append(_hoops(self.track, self.next_hoop))
        self.app.scene.draw(solid, sheer)
        self._draw_labels(shown.position)
        self._draw_map(row)

    def draw_instruments(self, row: int) -> None:
        hud, planes = self.app.hud, self.air.planes
        position, velocity = planes.position[row], planes.velocity[row]
        x, y = hud.width - MARGIN - _MAP_SIZE, MARGIN + _MAP_SIZE + 8
        hud.panel(x, y, _MAP_SIZE, 54)
        for k, (name, value) in enumerate((("m/s", length(velocity)), ("m up", WORLD.clearance(position)))):
            hud.text(f"{max(value, 0):.0f}", x + 35 + 62 * k, y + 8, 22, bold=True, align=0.5)
            hud.text(name, x + 35 + 62 * k, y + 33, 13, SOFT, align=0.5)

        centre = np.array([hud.width / 2, hud.height / 2 - 30])
        _, pitch, _, yaw = self.stick.controls
        rl.draw_ring(tuple(centre), 9, 10.5, 0, 360, 20, (255, 255, 255, 150))
        rl.draw_circle_v(tuple(centre + np.array([yaw, -pitch]) * 70), 4, WHITE)

        if WORLD.clearance(position + np.arange(0.5, 2.6, 0.5)[:, None] * velocity).min() < 2:
            self._warn("Pull up!")
        elif self.air.out_of_sight[row]:
            self._warn("Turn back to the island")

    def _warn(self, warning: str) -> None:
        self.app.hud.label(warning, self.app.hud.width / 2, 120, 22, colour=RED)

    def _draw_labels(self, position: Floats) -> None:
        hud, camera = self.app.hud, self.app.scene.camera
        focus = hud.height / 2 / np.tan(camera.field_of_view / 2)
        for row, name in self.labels.items():
            x, y, z = (position[row] - camera.eye) @ camera.axes
            if self.air.flying[row] and 9 < z < 500:
                hud.label(name, hud.width / 2 + focus * x / z, hud.height / 2 - focus * (y + 2.2) / z - 24, 14, GREEN)

    def _draw_map(self, row: int) -> None:
        hud, size = self.app.hud, _MAP_SIZE - 8
        corner = np.array([hud.width - MARGIN - _MAP_SIZE + 4, MARGIN + 4])

        def on_map(points: Floats) -> Floats:
            return corner + size * np.clip(0.5 + points[..., ::2] * (1, -1) / (2 * island.HALF_WIDTH), 0.02, 0.98)

        hud.panel(corner[0] - 4, corner[1] - 4, _MAP_SIZE, _MAP_SIZE, radius=6)
        texture = _map_texture()
        rl.draw_texture_ex(texture, tuple(corner), 0, size / texture.width, WHITE)
        lines = [(trail.points[::2], RED if trail.crashed else WHITE) for trail in _newest(self.trails)]
        if self.track and self.next_hoop is not None:
            lines.append((self.track.gates[np.arange(-1, GATES)], WHITE))
        for line, colour in lines:
            points = np.ascontiguousarray(on_map(line), np.float32)
            rl.draw_spline_linear(rl.ffi.cast("Vector2 *", rl.ffi.from_buffer(points)), len(points), 1.5, colour)
        spots = on_map(self.air.planes.position)
        for other in np.flatnonzero(self.air.flying):
            rl.draw_poly(tuple(spots[other]), 6, 2.4, 0, (*(255 * self.air.colours[other]).astype(int).tolist(), 255))
        if self.air.flying[row]:
            hud.arrow(spots[row], unit(self.air.planes.velocity[row, ::2] * (1, -1)), 4.5, GOLD)


@lru_cache(maxsize=1)
def _hoops(track: Track, next_hoop: int | None) -> Triangles:
    """In a race, only the last and the next few, of which the very next is gold."""
    shown = np.arange(GATES) if next_hoop is None else np.arange(next_hoop - 1, next_hoop + 5) % GATES
    colours = np.where((shown == next_hoop)[:, None], (1, 0.72, 0.1), 1)
    return shapes.hoop(track.radius).placed(track.gates[shown], square_up(track.facing[shown], UP), colours, shade=0.45)


def trail_ribbons(trails: list[Trail], eye: Floats) -> list[Triangles]:
    """Gold for flights that ended well, and red for those that ended in a crash."""
    return [
        shapes.ribbons(
            trail.points[None],
            eye,
            0.5 + length(trail.points - eye) / 260,  # wide enough to see from afar
            np.array([1, 0.36, 0.3, 0.7] if trail.crashed else [*PLAYER_COLOUR, 0.8]),
        )
        for trail in _newest(trails)
    ]


def _newest(trails: list[Trail]) -> list[Trail]:
    kept, room = [], _MOST_TRAIL_POINTS
    for trail in trails[:-13:-1]:
        if room > 1:
            kept.append(replace(trail, points=trail.points[-room:]))
        room -= len(trail.points)
    return kept


@cache
def _map_texture() -> rl.Texture:
    height = zoom(island.heights().T[::-1], 3, order=1)
    pixels = (255 * island.colours(height, np.hypot(*np.gradient(height, island.CELL / 3)))).astype(np.uint8, order="C")
    data = rl.ffi.cast("void *", rl.ffi.from_buffer(pixels))
    image = rl.Image(data, len(pixels), len(pixels), 1, rl.PixelFormat.PIXELFORMAT_UNCOMPRESSED_R8G8B8)
    texture = rl.load_texture_from_image(image)
    rl.set_texture_filter(texture, rl.TextureFilter.TEXTURE_FILTER_BILINEAR)
    return texture
