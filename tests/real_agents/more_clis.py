"""opencode 1 and 2, Copilot CLI and pi, set up as those in `clis` are."""

from tests.real_agents.clis import NODE, Cli, Command, _write
from tests.support.checkout import TOOLS

MODULES = TOOLS / "more-agents" / "node_modules"


def _shortest(pattern):
    """The build for this machine, not its `-musl` or `-baseline` variant."""
    return min(MODULES.glob(pattern), key=lambda path: len(str(path)))


class Opencode(Cli):
    name = "opencode"
    ready = "scripted"
    leave = Command("/exit", menu="Exit the app")

    def command(self):
        return [_shortest("opencode-linux-*/bin/opencode")]

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url, "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
        settings = {
            "provider": {"loopback": provider},
            "enabled_providers": ["loopback"],
            "model": "loopback/scripted",
            "share": "disabled",
            **dict.fromkeys(("autoupdate", "lsp", "formatter"), False),
        }
        _write(".config/opencode/opencode.json", settings)
        # Or 2.x leaves a server running in the background.
        _write(".config/opencode/service.json", {"disabled": True})
        features = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in features} | {"npm_config_offline": "1"}

    def resume(self, session_id):
        return self.history_sent("run", "--session", session_id)

    def carry_on(self):
        return self.history_sent("run", "--continue")

    def assert_lists(self, title):
        assert title in self.run("session", "list")


class Opencode2(Opencode):
    def command(self):
        return [_shortest("@opencode/cli-linux-*/bin/opencode")]


class Copilot(Cli):
    name = "copilot"
    ready = "scripted"
    leave = Command("/exit")

    def command(self):
        return [_shortest("@github/copilot-linux-*/copilot"), "--allow-all-tools"]

    def configure(self):
        _write(".copilot/config.json", {"trustedFolders": [str(self.project)], "banner": "never"})
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            # It unpacks over 200 MB of itself, by default into each new home.
            "COPILOT_CACHE_HOME": str(MODULES.parent / "copilot-cache"),
        }

    def resume(self, session_id):
        return self.history_sent(f"--resume={session_id}", "-p")


class Pi(Cli):
    name = "pi"
    ready = "scripted"
    leave = Command("/quit")

    def command(self):
        return [NODE, MODULES / ".bin" / "pi"]

    def configure(self):
        provider = {"baseUrl": self.model.url, "api": "openai-completions", "apiKey": "dummy"}
        provider["models"] = [{"id": "scripted"}]
        _write(".pi/agent/models.json", {"providers": {"loopback": provider}})
        settings = {"defaultProvider": "loopback", "defaultModel": "scripted"}
        _write(".pi/agent/settings.json", settings)
        return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def resume(self, session_id):
        return self.history_sent("--session", session_id, "-p")
