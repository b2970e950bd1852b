"""Grok Build and Kimi Code, set up as those in `clis` are."""

from hashlib import sha256

from tests.real_agents.clis import NODE, Cli, Command, _write
from tests.support.checkout import TOOLS

PREFIX = TOOLS / "newer-agents"


class Grok(Cli):
    name = "grok"
    ready = "scripted"
    leave = Command("/quit")

    def command(self):
        return [PREFIX / "grok"]

    def configure(self):
        config = f"""
            models.default = "scripted"
            ui.permission_mode = "always-approve"

            [model.scripted]
            model = "scripted"
            base_url = "{self.model.url}"
            api_key = "dummy"
        """
        _write(".grok/config.toml", config)
        switches = ("ENABLED", "MIXPANEL_ENABLED", "TRACE_UPLOAD")
        return {f"GROK_TELEMETRY_{name}": "false" for name in switches} | {
            "GROK_DISABLE_AUTOUPDATER": "1",
            "GROK_MODELS_BASE_URL": self.model.url,
            "XAI_API_KEY": "dummy",
        }

    def listing(self):
        return self.run("sessions", "list")

    def assert_lists(self, title):
        assert title in self.listing()


class Kimi(Cli):
    name = "kimi"
    ready = "scripted"
    leave = Command("/exit")

    def command(self):
        return [NODE, PREFIX / "node_modules" / ".bin" / "kimi"]

    def configure(self):
        config = f"""
            default_model = "scripted"
            telemetry = false

            [providers.loopback]
            type = "openai"
            base_url = "{self.model.url}"
            api_key = "dummy"

            [models.scripted]
            provider = "loopback"
            model = "scripted"
            max_context_size = 200000
        """
        _write(".kimi-code/config.toml", config)
        key = f"wd_{self.project.name}_{sha256(bytes(self.project)).hexdigest()[:12]}"
        _write(f".kimi-code/workspace-trust/{key}", {"root": str(self.project), "trustedAt": 1})
        return {"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_NO_AUTO_UPDATE": "1"}

    def resume(self, session_id):
        return self.history_sent("--session", session_id, "-p")

    def listing(self):
        return self.run("session", "list")

    def assert_lists(self, title):
        assert title in self.listing()
