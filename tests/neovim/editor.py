"""A real, headless Neovim that the tests type into."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.checkout import CHECKOUT, TOOLS

DRIVER = Path(__file__).with_name("driver.lua")
PLUGINS = TOOLS / "nvim-plugins"
TIMEOUT = 90
SIDEBAR = "title-lsp"
PREVIEW = "title-lsp-preview"


class Editor:
    def __init__(self, version, cwd, env, *, with_plugin, plugins):
        program = TOOLS / f"nvim-{version}" / "bin" / "nvim"
        assert program.exists(), "scripts/test-neovim installs Neovim"
        # Not --clean, which hides the packages that vim.pack installs.
        command = [program, "-u", "NORC", "-i", "NONE", "-n", "--headless"]
        command += ["--cmd", "set columns=140 lines=40"]
        for path in [PLUGINS / name for name in plugins] + [CHECKOUT] * with_plugin:
            command += ["--cmd", f"lua vim.opt.runtimepath:prepend({json.dumps(str(path))})"]
        self.process = subprocess.Popen(
            [*command, "-S", DRIVER],
            cwd=cwd,
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.until(lambda: self.lua("vim.v.vim_did_enter == 1"))

    def send(self, code, *arguments):
        print(json.dumps({"code": code, "arguments": arguments}), file=self.process.stdin)
        self.process.stdin.flush()

    def lua(self, code, *arguments):
        """The value of an expression or chunk, in which `...` is the arguments. Nil is False."""
        self.send(code, *arguments)
        succeeded, value = json.loads(self.process.stdout.readline())
        assert succeeded, value
        return value

    def until(self, probe, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        while not (found := probe()):
            assert time.monotonic() < deadline, (self.windows(), self.notices(), self.messages())
            time.sleep(0.02)
        return found

    def type(self, keys):
        self.lua("vim.api.nvim_input(...)", keys)

    def keys(self, keys):
        """Type, and return once Neovim has acted on all of it."""
        self.lua("vim.g.typed = false; vim.api.nvim_input(...)", keys + "<Cmd>let g:typed = 1<CR>")
        self.until(lambda: self.lua("vim.g.typed"))

    def command(self, line):
        self.keys(":" + line.replace("<", "<lt>") + "<CR>")

    def setup(self, **options):
        self.lua("require('title-lsp').setup(...)", options)

    def call(self, function, **params):
        """Call the Lua API, and return the error or else the result that its callback got."""
        self.lua(
            """local name, params = ...
            Reply = nil
            Cancel = require('title-lsp')[name](params, function(e, r) Reply = e or r end)""",
            function,
            params,
        )
        return self.until(lambda: self.lua("Reply"))

    def ask(self, method):
        """The server's own answer."""
        code = "vim.lsp.get_clients()[1]:request_sync(..., vim.empty_dict(), 60000).result"
        return self.lua(code, method)

    def sidebar(self):
        return self.lua("Observed.lines(...)", SIDEBAR)

    def preview(self):
        return self.lua("Observed.lines(...)", PREVIEW)

    def windows(self):
        """For each window: its filetype, the line under its cursor, and its lines with text."""
        return self.lua("Observed.windows()")

    def indexed(self):
        self.until(lambda: not self.call("list")["indexing"])

    def winbar(self, filetype=SIDEBAR, width=200):
        return self.lua("Observed.winbar(...)", filetype, width)

    def virtual_lines(self, group):
        """The lines drawn around the sidebar's rows that have text in this highlight group."""
        return self.lua("Observed.virtual_lines(...)", group)

    def snippets(self):
        return self.virtual_lines("TitleLspMatch")

    def facts(self):
        return [line.strip() for line in self.virtual_lines("TitleLspFacts")]

    def labels(self):
        return [line[2:].split("  ")[0] for line in self.sidebar()]

    def screen(self):
        """What is drawn, with concealed text left out."""
        return self.lua("Observed.screen()")

    def shows(self, text):
        """Wait until a note in the sidebar or a banner, which may be wrapped, has `text`."""

        def notes():
            banner = self.lua("Observed.lines('title-lsp-banner')")
            lines = [*self.virtual_lines("TitleLspNotice"), *self.sidebar(), *banner]
            return " ".join(" ".join(lines).split())

        self.until(lambda: text in notes())

    def row(self, text):
        """The sidebar's line that holds `text`, once there is one."""
        return self.until(lambda: next((line for line in self.sidebar() if text in line), None))

    def open_on(self, text):
        """Open the sidebar and put the cursor on a session."""
        self.command("TitleLsp")
        line = self.row(text)
        self.keys(f"{self.sidebar().index(line) + 1}G")

    def cursor_line(self):
        return self.lua("vim.api.nvim_get_current_line()")

    def highlights(self):
        return self.lua("Observed.highlights()")

    def notices(self, level=None):
        return [text for kind, text in self.lua("Observed.notices") if level in (None, kind)]

    def notice(self, text):
        return self.until(lambda: next((n for n in self.notices() if text in n), None))

    def messages(self):
        return self.lua("vim.api.nvim_exec2('messages', { output = true }).output")

    def menu(self):
        return self.until(lambda: self.lua("table.remove(Observed.menus)"))

    def choose(self, number):
        self.lua("Observed.choose(...)", number)

    def answer(self, start):
        """Choose the next menu's line that begins with `start`, and return the menu."""
        menu = self.menu()
        self.choose(1 + [line.startswith(start) for line in menu["lines"]].index(True))
        return menu

    def will_type(self, *answers):
        """Answer the next prompts for text. None accepts a prompt's default."""
        self.lua("Observed.will_type(...)", answers)

    def titles(self):
        return sorted(row.get("title", "") for row in self.call("list", scope="all")["sessions"])

    def servers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]

    def quit(self):
        self.send("vim.api.nvim_input([[<C-\\><C-n>:qall!<CR>]])")
        self.process.wait(TIMEOUT)

    def end(self):
        """Leave no process behind, whatever state the test left."""
        if self.process.poll() is None:
            children = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        self.process.communicate()
