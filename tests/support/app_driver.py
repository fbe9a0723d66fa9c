"""Runs the app headlessly under Textual's Pilot, and reads its screen as plain text."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from lexshift.data.user.recent import RecentStudy
from lexshift.tui.app import LexshiftApp
from lexshift.tui.dialogs.form import FormScreen
from lexshift.tui.explorer import ExplorerScreen

TIMEOUT_SECONDS = 120
MAX_POLL_COUNT = 5000


class AppDriver:
    """Sends keys to a running app and waits for their effects."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def explorer(self):
        return next((screen for screen in self.app.screen_stack if isinstance(screen, ExplorerScreen)), None)

    @property
    def tab(self):
        return self.explorer.active_tab

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def unwrapped_text(self):
        """The screen's text with each run of whitespace as one space, so that wrapped sentences match."""
        return " ".join(self.text.split())

    def send_keys(self, *keys):
        """Post `keys` in one burst, as a slow connection delivers them, without waiting."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))

    async def press(self, *keys):
        """Send `keys`, and wait until the app is idle."""
        self.send_keys(*keys)
        await self.wait_for_idle()

    async def wait_for_idle(self):
        """Wait for the pending jobs, for any jobs that their results start, and for the screen to display them."""
        async with asyncio.timeout(TIMEOUT_SECONDS):
            idle_poll_count = 0
            while idle_poll_count < 2:
                await self.flush_messages()
                has_jobs = self.explorer and self.explorer.state.runner.jobs
                has_pending_change = any(
                    isinstance(screen, FormScreen) and screen.has_pending_change for screen in self.app.screen_stack
                )
                is_busy = has_jobs or has_pending_change or self._has_pending_update()
                idle_poll_count = 0 if is_busy else idle_poll_count + 1

    def _has_pending_update(self):
        """Return whether a message, a layout or a `call_after_refresh` callback has yet to be processed."""
        screen = self.app.screen
        widgets = screen.walk_children(with_self=True)
        return (
            screen._callbacks
            or any(node.message_queue_size or node._next_callbacks for node in (self.app, *widgets))
            or any(widget._layout_required for widget in widgets)
        )

    async def wait_for_text(self, expected_text):
        """Wait until the screen contains `expected_text`, even while jobs are running."""
        for _ in range(MAX_POLL_COUNT):
            if expected_text in self.text:
                return
            await self.flush_messages()
        raise AssertionError(f"{expected_text!r} did not appear on the screen:\n{self.text}")

    async def flush_messages(self):
        """Wait until the messages that are queued now have been handled."""
        flushed = asyncio.Event()
        if self.app.call_later(flushed.set):
            await flushed.wait()
        await self.pilot.pause(0.003)


@asynccontextmanager
async def run_app(*sources, size=(80, 24), wait=True, **settings):
    """Yield the driver of an app that has opened `sources`. With `wait`, its initial jobs have finished."""
    app = LexshiftApp(RecentStudy(list(sources), settings))
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = AppDriver(app, pilot)
        await (driver.wait_for_idle() if wait else driver.flush_messages())
        yield driver
