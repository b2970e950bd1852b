"""Which proxy a call goes through, by the variables that curl and most other programs read.

httpx reads them too, but fails on every call if one entry is in a form that it does not know.
"""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies

# GNOME writes socks:// for SOCKS 5.
_SCHEME_MEANT = {"": "http", "socks": "socks5"}


def proxy_for(url: SplitResult) -> str | None:
    proxies = getproxies()
    proxy = (proxies.get(url.scheme) or proxies.get("all") or "").strip()
    exceptions = re.findall(r"[^\s,;]+", proxies.get("no", "").lower())
    if not proxy or any(_covers(exception, url) for exception in exceptions):
        return None
    scheme, _, address = proxy.rpartition("://")
    return f"{_SCHEME_MEANT.get(scheme.lower(), scheme.lower())}://{address}"


def _covers(exception: str, url: SplitResult) -> bool:
    """`exception` is `*`, a range of addresses, or a domain or address with an optional port."""
    host = (url.hostname or "").rstrip(".")
    with suppress(ValueError):
        network = ipaddress.ip_network(re.sub(r"\[(.*)\](?!:)", r"\1", exception), strict=False)
        return ipaddress.ip_address(host) in network
    try:
        parts = urlsplit(exception if "://" in exception else f"//{exception}")
        port, name = parts.port, parts.hostname
    except ValueError:
        return False
    usual_port = 443 if url.scheme == "https" else 80
    if (
        not name
        or port not in (None, url.port or usual_port)
        or parts.scheme not in ("", url.scheme)
    ):
        return False
    return name == "*" or f".{host}".endswith(f".{name.strip('*.')}")
