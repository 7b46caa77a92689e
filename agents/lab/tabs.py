"""The browser's tabs. Each has its own desk and its own thread, and outlives a reload."""

import asyncio
import secrets
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from maze_gym import InputError, Maze

from .actions import MOVES, act
from .desk import Desk, Opening
from .messages import Message
from .model.problems import problem_of
from .views import frame_view, setup_view
from .wire import pack

MAX_TABS = 8
KEPT_SECONDS = 600  # After a tab's page has gone, in case it comes back.


class Tab:
    def __init__(self, opening: Opening) -> None:
        self.name = secrets.token_urlsafe()
        self._opening = opening
        self._thread = ThreadPoolExecutor(1)
        self._desk: Desk | None = None
        self._maze_sent: Maze | None = None

    async def answer(self, text: str) -> bytes:
        return await asyncio.wrap_future(self._thread.submit(self._answer, text))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _answer(self, text: str) -> bytes:
        """Whatever goes wrong, in a user's agent too, the page is told and can go on."""
        reply: dict[str, object] = {"tab": self.name}
        is_move = False
        try:
            request = Message.read(text)
            is_move = request.text("do") in MOVES
            self._desk = self._desk or Desk(self._opening)
            reply["handouts"] = act(self._desk, request)
        except (Exception, SystemExit) as error:
            reply["error"] = _explained(error)
        try:
            if desk := self._desk:
                # Going through time can also lead to another world.
                if not is_move or desk.maze is not self._maze_sent:
                    reply["setup"], self._maze_sent = setup_view(desk), desk.maze
                reply["frame"] = frame_view(desk)
            return pack(reply)
        except (Exception, SystemExit) as error:
            return pack({"tab": self.name, "setup": reply.get("setup"), "error": _explained(error)})


class Tabs:
    """A tab is here while a page is connected to it. In a reload, two may be for a moment."""

    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._tabs: dict[str, Tab] = {}
        self._pages: Counter[str] = Counter()
        self._away: dict[str, asyncio.TimerHandle] = {}  # The longest away is first.

    def enter(self, name: str) -> Tab | None:
        """The tab of that name, or else a new one, or None if there is no room."""
        if (tab := self._tabs.get(name)) is None:
            if len(self._tabs) == MAX_TABS:
                if not self._away:
                    return None
                self._drop(next(iter(self._away)))
            tab = Tab(self._opening)
            self._tabs[tab.name] = tab
        if timer := self._away.pop(tab.name, None):
            timer.cancel()
        self._pages[tab.name] += 1
        return tab

    def leave(self, tab: Tab) -> None:
        self._pages -= Counter([tab.name])
        if tab.name not in self._pages:
            loop = asyncio.get_running_loop()
            self._away[tab.name] = loop.call_later(KEPT_SECONDS, self._drop, tab.name)

    def _drop(self, name: str) -> None:
        self._away.pop(name).cancel()
        self._tabs.pop(name).close()


def _explained(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error)
    return f"{problem_of(error)} The terminal shows more."
