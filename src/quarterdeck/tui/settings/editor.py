"""The form that changes one setting. A refused value stays in it, with the cause."""

from collections.abc import Awaitable, Callable

from quarterdeck.model.errors import Refused
from quarterdeck.model.settings import Scope, Setting
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.dialogs.fields import Toggle
from quarterdeck.tui.dialogs.sheets import Field, Form
from quarterdeck.tui.look import MUTED, text

Save = Callable[[Scope, str, str | None], Awaitable[None]]


class Editor(Form):
    def __init__(self, setting: Setting, save: Save) -> None:
        self._setting, self._save = setting, save
        fields = [Field("value", "Value", "Empty removes it from the file", value=setting.written)]
        if setting.pattern:
            fields.insert(0, Field("key", "Key", "", value=setting.key))
        if len(setting.scopes) > 1:
            here = "on" * (setting.source in ("project", "global, for this project"))
            fields.append(Field("project", "Project", "for this project only", Toggle, here))
        about = [Line(text(f"{setting.help}.")), Line(text(f"Takes {setting.takes}.", MUTED))]
        super().__init__(f"Set {setting.key}", about, fields, "save", lambda _: self._send())

    async def action_submit(self) -> None:
        self.attempt(self._send)

    async def _send(self) -> None:
        values = {str(field.id): field.value.strip() for field in self._fields}
        scope = "project" if values.get("project") else self._setting.scopes[0]
        if "NAME" in (key := values.get("key", self._setting.key)).split("."):
            raise Refused("bad_setting", "Put a name of your own in place of NAME.")
        await self._save(scope, key, values["value"] or None)
        self.action_close()
