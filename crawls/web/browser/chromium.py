"""Finding Chromium, and the flags that it is started with."""

import shutil

from crawls.web import extras
from crawls.web.why import Why

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome", "chromium-headless-shell")
# Each of these keeps a process or a past page alive, or studies every link, for a person who is not there.
_UNUSED_FEATURES = (
    "AutofillServerCommunication",
    "BackForwardCache",
    "MediaRouter",
    "NavigationPredictor",
    "OptimizationHints",
    "PaintHolding",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "Translate",
    # These would ask for https:// in place of the address that is rendered.
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
)
FLAGS = [
    # No name and no address resolves, so whatever the crawler does not answer goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    f"--disable-features={','.join(_UNUSED_FEATURES)}",
    # A page lives for too short a time to repay the best compiler, and all cores are busy with other tabs.
    "--js-flags=--max-opt=2 --single-threaded-gc",
]


def find_browser(setting: str) -> str:
    """Raises ValueError, saying how to get what is missing."""
    path = next(filter(None, map(shutil.which, [setting] if setting else _NAMES)), None)
    if path is None:
        raise ValueError(Why.NEEDS_CHROMIUM())
    if not extras.is_at_hand("playwright"):
        raise ValueError(Why.NEEDS_PLAYWRIGHT())
    return path


def is_usable(setting: str) -> bool:
    try:
        find_browser(setting)
    except ValueError:
        return False
    return True
