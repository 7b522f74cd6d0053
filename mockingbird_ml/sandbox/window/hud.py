"""Flat drawing over the scene, on a canvas of at least 960 x 540 that grows with the window."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
import pyray as rl

from mockingbird_ml.arrays import Floats

Colour = tuple[int, int, int, int]

WHITE: Colour = (255, 255, 255, 255)
SOFT: Colour = (196, 212, 228, 255)
FAINT: Colour = (255, 255, 255, 46)
NIGHT: Colour = (14, 32, 52, 255)
GLASS: Colour = (14, 32, 52, 205)
GOLD: Colour = (255, 200, 74, 255)
RED: Colour = (255, 96, 78, 255)
GREEN: Colour = (112, 220, 150, 255)

MARGIN = 16
_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")


class Hud:
    def __init__(self) -> None:
        self.width, self.height, self._zoom = 960.0, 540.0, 1.0
        self._fonts: dict[tuple[float, bool], rl.Font] = {}
        self._letters = {chr(code) for code in range(32, 127)} | set("←↑→↓…—")
        self._saying, self._say_for = "", 0.0
        self.key_names: dict[str, str] = {}  # for a gamepad

    def begin(self) -> None:
        zoom = max(min(rl.get_screen_width() / 960, rl.get_screen_height() / 540), 0.5)
        if zoom != self._zoom:
            self._forget_fonts()
        self.width, self.height, self._zoom = rl.get_screen_width() / zoom, rl.get_screen_height() / zoom, zoom
        rl.rl_scalef(zoom, zoom, 1)

    def end(self, seconds: float) -> None:
        self._say_for -= seconds
        if self._saying and self._say_for > 0:
            lines = self.wrap(self._saying, 460, 15)
            width, height = max(self.measure(line, 15) for line in lines) + 36, 20 * len(lines) + 18
            top = self.height - 66 - height
            self.panel((self.width - width) / 2, top, width, height, WHITE)
            for row, line in enumerate(lines):
                self.text(line, self.width / 2, top + 10 + 20 * row, 15, NIGHT, align=0.5)

    @property
    def mouse(self) -> tuple[float, float]:
        return rl.get_mouse_x() / self._zoom, rl.get_mouse_y() / self._zoom

    def say(self, sentence: str, seconds: float = 5) -> None:
        """Show a sentence for a while, over any screen."""
        self._saying, self._say_for = sentence, seconds

    def text(
        self, text: str, x: float, y: float, size: float, colour: Colour = WHITE, bold: bool = False, align: float = 0
    ) -> float:
        """Draw one line, and return its width. `align` is 0 to begin at x, 0.5 to centre on it and 1 to end there."""
        font, width = self._font(text, size, bold), self.measure(text, size, bold)
        # Letters are sharp only at their own size and on whole pixels.
        corner = round((x - align * width) * self._zoom) / self._zoom, round(y * self._zoom) / self._zoom
        rl.draw_text_ex(font, _printable(text), corner, font.baseSize / self._zoom, 0, colour)
        return width

    def measure(self, text: str, size: float, bold: bool = False) -> float:
        font = self._font(text, size, bold)
        return rl.measure_text_ex(font, _printable(text), font.baseSize / self._zoom, 0).x

    def wrap(self, text: str, width: float, size: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.measure(f"{lines[-1]} {word}", size) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    def panel(self, x: float, y: float, width: float, height: float, colour: Colour = GLASS, radius: float = 9) -> None:
        rl.draw_rectangle_rounded((x, y, width, height), min(2 * radius / min(width, height), 1), 4, colour)

    def bar(self, x: float, y: float, width: float, fraction: float, colour: Colour = GOLD) -> None:
        self.panel(x, y, width, 8, FAINT)
        if fraction > 0:
            self.panel(x, y, max(width * min(fraction, 1), 8), 8, colour)

    def keys(self, hints: Sequence[tuple[str, str]], centre: float | None = None) -> None:
        """A strip along the bottom, of keys and what they do."""
        hints = [(self.key_names.get(key, key), job) for key, job in hints]
        widths = [self.measure(key, 13, True) + self.measure(job, 14) + 34 for key, job in hints]
        x, y = (centre or self.width / 2) - sum(widths) / 2 + 7, self.height - 42
        self.panel(x - 10, y - 6, sum(widths) + 8, 34)
        for (key, job), width in zip(hints, widths, strict=True):
            cap = self.measure(key, 13, True) + 12
            self.panel(x, y, cap, 22, (232, 238, 245, 255), radius=5)
            self.text(key, x + 6, y + 4, 13, NIGHT, bold=True)
            self.text(job, x + cap + 6, y + 4, 14)
            x += width

    def banner(
        self, heading: str, detail: str, colour: Colour = GLASS, top: float = MARGIN, ink: Colour = WHITE
    ) -> None:
        width = max(self.measure(heading, 28, True), self.measure(detail, 15)) + 56
        self.panel((self.width - width) / 2, top, width, 84, colour)
        self.text(heading, self.width / 2, top + 14, 28, ink, bold=True, align=0.5)
        self.text(detail, self.width / 2, top + 52, 15, SOFT, align=0.5)

    def card(
        self, heading: str, figures: dict[str, str], size: float = 18, width: float = 236, ink: Colour = WHITE
    ) -> float:
        """In the top left corner. Returns where it ends."""
        x, y = MARGIN + 14, MARGIN + size + 24
        self.panel(MARGIN, MARGIN, width, size + 31 + 21 * len(figures))
        self.text(heading, x, MARGIN + 12, size, ink, bold=True)
        for name, value in figures.items():
            self.text(name, x, y, 14, SOFT)
            self.text(value, x + width - 28, y, 14, bold=True, align=1)
            y += 21
        return y + 7

    def label(self, text: str, x: float, y: float, size: float, ink: Colour = WHITE, colour: Colour = GLASS) -> None:
        """On a panel of its own, centred on x."""
        width = self.measure(text, size, bold=True) + size
        self.panel(x - width / 2, y, width, 1.5 * size, colour, radius=size / 3)
        self.text(text, x, y + size / 4, size, ink, bold=True, align=0.5)

    def path(self, path: str, x: float, y: float, width: float, lines: int) -> None:
        """As much of its end as fits."""
        per_line = max(int(len(path) * width * 0.95 / self.measure(path, 13)), 1)
        path = path if len(path) <= lines * per_line else f"…{path[1 - lines * per_line :]}"
        for row in range(lines):
            self.text(path[row * per_line :][:per_line], x, y + 16 * row, 13, SOFT)

    def arrow(self, spot: Floats, way: Floats, size: float, colour: Colour) -> None:
        side = way[::-1] * (1, -1)
        corners = np.array([1.2 * way, 0.8 * (side - way), -0.8 * (side + way)])
        for reach, paint in ((size + 2.5, NIGHT), (size, colour)):
            tip, left, right = (spot + reach * corners).tolist()
            rl.draw_triangle(tip, left, right, paint)

    def _font(self, text: str, size: float, bold: bool) -> rl.Font:
        if not self._letters.issuperset(_printable(text)):
            self._letters.update(_printable(text))
            self._forget_fonts()
        if (size, bold) not in self._fonts:
            data = (_FONTS / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")).read_bytes()
            codes = rl.ffi.new("int[]", sorted(map(ord, self._letters)))
            pixels = round(size * self._zoom)
            self._fonts[size, bold] = rl.load_font_from_memory(
                ".ttf", data, len(data), pixels, rl.ffi.cast("int *", codes), len(codes)
            )
        return self._fonts[size, bold]

    def _forget_fonts(self) -> None:
        rl.rl_draw_render_batch_active()  # letters that wait to be drawn still need their font
        for font in self._fonts.values():
            rl.unload_font(font)
        self._fonts.clear()


def _printable(text: str) -> str:
    """A folder's name may hold bytes that are not text."""
    return text.encode(errors="replace").decode()


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def stopwatch(seconds: float) -> str:
    """To a hundredth of a second, or a dash for no time."""
    if not math.isfinite(seconds):
        return "—"
    whole, hundredths = divmod(round(100 * seconds), 100)
    return f"{clock(whole)}.{hundredths:02}"


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"
