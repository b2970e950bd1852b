"""The editor's page in the browser, used as a person would."""

import re
from contextlib import suppress
from urllib.parse import quote

from tests.vscode.chat import Chat
from tests.vscode.waiting import TIMEOUT, expect, until

WINDOW = {"width": 1180, "height": 660}
LOG_LEVELS = {"Trace": 1, "Info": 3}


class Workbench:
    def __init__(self, browser, host, folder):
        self.host, self.folder = host, folder
        self.page = page = browser.new_page(viewport=WINDOW)
        page.set_default_timeout(TIMEOUT * 1000)
        self.requested = []
        page.on("request", lambda request: self.requested.append(request.url))
        self.keyboard = page.keyboard
        self.sidebar = page.locator(".part.sidebar")
        self.rows = self.sidebar.locator(".monaco-list-row[aria-level='2']")
        self.labels = self.rows.locator(".label-name")
        self.picker = page.locator(".quick-input-widget")
        self.input = self.picker.locator(".quick-input-box input")
        self.choices = self.picker.locator(".quick-input-list .monaco-list-row")
        self.choice_labels = self.choices.locator(".quick-input-list-row:first-child .label-name")
        self.notifications = page.locator(".notification-list-item:visible")
        self.dialog = page.locator(".monaco-dialog-box")
        self.hover = page.locator(".monaco-hover:visible")
        self.tab = page.locator(".part.editor .tab.active")
        self.reader = page.frame_locator("iframe.webview:visible").frame_locator("#active-frame")
        self.document = self.reader.locator("main")
        self.terminal = page.locator(".xterm-rows:visible")
        self.filter = self.sidebar.locator(".message:visible")
        self.groups = self.sidebar.locator(".monaco-list-row[aria-level='1'] .label-name")

    def load(self):
        self.page.goto(f"{self.host.url()}?folder={quote(str(self.folder))}")
        self._connect()

    def reload(self):
        with self.page.expect_navigation():
            self.chat.execute("workbench.action.showCommands")
            self.input.fill(">Developer: Reload Window")
            self.choose("Developer: Reload Window")
        self._connect()

    def _connect(self):
        icon = self.page.locator(".part.activitybar").get_by_role("tab", name="Sessions")
        icon.wait_for()
        self.chat = Chat(self.host.port_file)
        if icon.get_attribute("aria-selected") != "true":
            icon.click()
        expect(self.sidebar.locator(".title-label")).to_contain_text("Sessions")

    def row(self, label):
        return self.rows.filter(has=self.page.get_by_text(label, exact=True))

    def colour(self, label):
        name = self.row(label).locator(".label-name")
        return name.evaluate("element => getComputedStyle(element).color")

    def use_row_action(self, label, action):
        self.row(label).hover()
        self.row(label).get_by_role("button", name=action, exact=True).click()

    def use_row_menu(self, label, action):
        self.row(label).click(button="right")
        # A menu ignores a click that comes at once.
        self.page.get_by_role("menuitem", name=action, exact=True).hover()
        self.keyboard.press("Enter")

    def select(self, *labels):
        for label in labels:
            self.row(label).click(modifiers=["Control"])

    def search(self, query):
        self.run("Search sessions")
        expect(self.picker).to_contain_text("Search sessions: ")
        self.input.fill(query)

    def expect_reader(self, label):
        expect(self.reader.get_by_role("heading", level=1).first).to_have_text(label)

    def run(self, command):
        """Through the palette, by the command's exact title."""
        self.chat.execute("workbench.action.showCommands")
        self.input.fill(f">Sessions: {command}")
        self.choose(f"Sessions: {command}")

    def set_log_level(self, level):
        self.chat.execute("titleLsp.showLog")
        self.chat.execute(f"workbench.action.output.activeOutputLogLevel.{LOG_LEVELS[level]}")
        self.chat.execute("workbench.action.closePanel")

    def choose(self, label):
        exact = re.compile(f"^{re.escape(label)}$")
        self.choice_labels.filter(has_text=exact).first.click()

    def answer(self, prompt, text):
        expect(self.picker).to_contain_text(prompt)
        self.input.fill(text)
        self.keyboard.press("Enter")

    def close_picker(self):
        """By its command, since Escape would close an open notification centre instead."""
        self.chat.execute("workbench.action.closeQuickOpen")
        expect(self.picker).to_be_hidden()

    def notification(self, text):
        """Looks in the notification centre: toasts fade, and a quick fourth one is never shown."""
        # The centre takes the focus, which would cancel an answer that is still being checked.
        expect(self.picker).to_be_hidden()
        centre = self.page.locator(".notifications-center")
        found = centre.locator(self.notifications).filter(has_text=text)

        def is_listed():
            self.chat.execute("notifications.showList")
            return found.count()

        until(is_listed)
        return found

    def clear_notifications(self):
        """One `clearAll` can leave a notification that arrived while the centre was open."""

        def is_empty():
            self.chat.execute("notifications.clearAll", "notifications.showList")
            return not self.notifications.count()

        until(is_empty)
        self.chat.execute("notifications.hideList")

    def tooltip(self, target):
        from playwright.sync_api import TimeoutError

        def opens():
            self.page.mouse.move(0, 0)
            expect(self.hover).to_have_count(0)
            target.hover(position={"x": 10, "y": 8})
            with suppress(TimeoutError):
                self.hover.wait_for(timeout=5000)
            return self.hover.count()

        # A redraw under the pointer cancels the tooltip, and the pointer must then come again.
        until(opens)
        return self.hover

    def tidy(self):
        """Put back whatever a test can leave behind."""
        if self.dialog.count():
            self.keyboard.press("Escape")
        self.page.mouse.move(0, 0)
        self.page.set_viewport_size(WINDOW)
        if self.host.machine_settings().keys() != {"titleLsp.serverPath"}:
            self.chat.configure(fastModel="builtin", baseUrl=None, autoTitle=None, resumeArgs=None)
            self.chat.configure(fastModel=None, extraBody=None)
        self.chat.call("closeTerminals")
        self.chat.execute(
            "workbench.action.closeQuickOpen",
            "workbench.action.revertAndCloseActiveEditor",
            "workbench.action.closeAllEditors",
            "workbench.action.closePanel",
            "titleLsp.showWorkspace",
            "titleLsp.hideHeadless",
            "titleLsp.clearFilter",
            "titleLsp.groupByDate",
        )


def press(place, button):
    place.get_by_role("button", name=button, exact=True).click()
