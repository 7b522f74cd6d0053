"""Friends: save your pilot under a name, and see whose pilots race with you."""

import pyray as rl
from pyray import KeyboardKey as Key

from mockingbird_ml.sandbox.window.app import App, Screen
from mockingbird_ml.sandbox.window.friends import LONGEST_NAME, friends_of, share
from mockingbird_ml.sandbox.window.hud import FAINT, GOLD, GREEN, NIGHT, SOFT, WHITE, counted

_WIDTH = 340


class FriendsScreen(Screen):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._name, self._saved, self._chosen = "", "", 0
        self.meet_friends()

    @property
    def title(self) -> str:
        return f"Friends ({counted(len(self._friends), 'friend')})"

    def meet_friends(self) -> None:
        self._friends = friends_of(self.app.saves, self.app.hud.say)

    def update(self, pressed: set[int], seconds: float) -> None:
        self._name = (self._name + "".join(map(chr, iter(rl.get_char_pressed, 0)))).lstrip()[:LONGEST_NAME]
        if Key.KEY_BACKSPACE in pressed or rl.is_key_pressed_repeat(Key.KEY_BACKSPACE):
            self._name = self._name[:-1]
        if Key.KEY_ENTER in pressed and self._name:
            self._saved = str(share(self.app.saves, self._name.strip()))
        elif Key.KEY_ENTER in pressed:
            self.app.hud.say("Type a name first.")
        if self._friends:
            self._chosen = (self._chosen + (Key.KEY_DOWN in pressed) - (Key.KEY_UP in pressed)) % len(self._friends)
            if Key.KEY_DELETE in pressed:
                friend = self._friends[self._chosen]
                self.app.hud.say(f"{friend.name} is now in {self.app.saves.move_aside([friend.path])}.")
                self.meet_friends()

    def draw(self, seconds: float) -> None:
        hud, scene = self.app.hud, self.app.scene
        scene.camera.circle(rl.get_time(), seconds)
        scene.draw([], [])
        left, right, top = hud.width / 2 - _WIDTH - 30, hud.width / 2 + 30, hud.height / 2 - 190
        for x, heading in ((left, "Send your pilot"), (right, "Race your friends")):
            hud.panel(x - 22, top - 22, _WIDTH + 44, 350)
            hud.text(heading, x, top, 26, bold=True)

        hud.text("Type the name that will fly over its plane.", left, top + 40, 15, SOFT)
        hud.panel(left, top + 76, _WIDTH, 44, WHITE)
        width = hud.text(self._name, left + 12, top + 87, 22, NIGHT, bold=True)
        hud.panel(left + 14 + width, top + 86, 2, 24, NIGHT)
        if self._saved:
            hud.text("Saved. Send this file to a friend:", left, top + 140, 15, GREEN, bold=True)
            hud.path(self._saved, left, top + 164, _WIDTH, lines=6)

        hud.text("Drop a friend's .pilot file on this window.", right, top + 40, 15, SOFT)
        for k, friend in enumerate(self._friends):
            lit = k == self._chosen
            hud.panel(right, top + 76 + 30 * k, _WIDTH, 26, GOLD if lit else FAINT, radius=6)
            hud.text(friend.name, right + 12, top + 81 + 30 * k, 16, NIGHT if lit else WHITE, bold=True)
        if not self._friends:
            hud.panel(right, top + 76, _WIDTH, 230, FAINT)
            hud.text("Nobody yet", right + _WIDTH / 2, top + 180, 18, SOFT, align=0.5)
        choosing = [("↑ ↓", "friend"), ("Del", "set aside")] if self._friends else []
        hud.keys([("Enter", "save my pilot"), *choosing, ("Esc", "menu")])
