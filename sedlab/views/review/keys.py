"""The keyboard."""

from collections.abc import Callable, Mapping
from typing import Any

import param
from panel.custom import JSComponent


class Keys(JSComponent):
    """Calls the action of a pressed key, which is named as browsers name it, unless the user is typing.

    In a notebook, whose keys have other uses, it listens only while the pointer is over its layout.
    """

    names = param.List()

    _esm = "../assets/keys.js"

    def __init__(self, actions: Mapping[str, Callable[[], Any]]):
        super().__init__(names=list(actions), width=0, height=0, margin=0)
        self._actions = actions

    def _handle_msg(self, data: Any) -> None:
        if data in self.names:
            self._actions[data]()
