"""Turns settings into the one endpoint that may be called."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from title_lsp.errors import Failure, ModelError
from title_lsp.masking import mask_secrets
from title_lsp.providers.answer import quote
from title_lsp.providers.catalog import PROVIDERS, Provider
from title_lsp.providers.disclosure import what_goes_to
from title_lsp.providers.prompt import Json
from title_lsp.settings import Settings


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    base_url: SplitResult = field(repr=False)
    key: str | None = field(repr=False)
    key_variable: str | None
    extra_body: Json = field(repr=False)
    timeout_seconds: float

    batch_size = 1
    added_tokens = 60
    """For the function's schema."""

    @property
    def host(self) -> str:
        return self.base_url.netloc.rpartition("@")[2]

    @property
    def display_name(self) -> str:
        return self.model

    @property
    def sends(self) -> str:
        return what_goes_to(self.host)

    @property
    def calls_at_once(self) -> int:
        return 1 if self.provider.local else 4

    @property
    def identity(self) -> str:
        """Equal for endpoints that accept the same requests."""
        return repr((self.provider, self.model, self.url(""), self.extra_body))

    @property
    def is_loopback(self) -> bool:
        name = self.base_url.hostname or ""
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name.rstrip(".").rpartition(".")[2] == "localhost"
        return address.is_loopback or address.is_unspecified

    def url(self, path: str) -> str:
        """The base URL's query stays last, where Azure wants its `api-version`."""
        base = self.base_url.path.removesuffix(path)
        return self.base_url._replace(path=base + path, fragment="").geturl()

    def key_headers(self) -> dict[str, str]:
        if self.key is None:
            return {}
        header = self.provider.key_header
        return {header: self.key} if header else {"authorization": f"Bearer {self.key}"}

    def require_key(self) -> None:
        if self.key is None and self.key_variable:
            raise ModelError(
                f"There is no key for {self.host}. Set {self.key_variable} in the environment "
                "that title-lsp or your editor starts in, or name another variable with apiKeyEnv.",
                needs_setup=True,
            )
        if self.key and not re.fullmatch("[ -~]+", self.key):
            raise ModelError(
                f"The key for {self.host} contains an invalid character. Copy it again.",
                needs_setup=True,
            )

    def quote(self, text: str) -> str:
        """The endpoint's own message as one short line, with credentials removed."""
        url = self.base_url
        password = url.password or url.username or ""
        in_query = [value for name, value in parse_qsl(url.query) if name != "api-version"]
        return quote(text, {self.key or "", password, unquote(password), url.query, *in_query})


def endpoint_of(name: str, model: str, settings: Settings) -> Endpoint:
    """A missing key is found only when a call is made."""
    provider = PROVIDERS[name]
    key_variable = settings.api_key_env or provider.key_variable
    key = settings.api_key or (os.environ.get(key_variable, "") if key_variable else "")
    return Endpoint(
        provider=provider,
        model=model,
        base_url=_base_url(name, settings.base_url),
        key=key.strip() or None,
        key_variable=key_variable and mask_secrets(key_variable),
        extra_body=settings.extra_body,
        timeout_seconds=settings.timeout_seconds or (120 if provider.local else 30),
    )


def _base_url(name: str, given: str | None) -> SplitResult:
    provider = PROVIDERS[name]
    text = given or provider.origin
    if text is None:
        raise Failure("no_fast_model", f"The provider {name} needs baseUrl. Set it with fastModel.")
    try:
        url = urlsplit(text)
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not text.isprintable():
        raise Failure("no_fast_model", "Set baseUrl to a URL such as http://localhost:8080/v1.")
    return url._replace(path=url.path.rstrip("/") or provider.path)
