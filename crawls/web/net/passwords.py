"""HTTP's own sign-ins, Basic and Digest. A password that a realm has refused is not sent to it again."""

import re
import threading
from base64 import b64encode
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import NamedTuple

from requests.auth import HTTPDigestAuth
from requests.utils import parse_dict_header

from crawls.web import urls
from crawls.web.net.cookies import Cookies
from crawls.web.net.messages import Request, Response
from crawls.web.outcomes import NoPage

Send = Callable[[Request], Response]

# A scheme stands at the start or after a comma, and no "=" follows it. Quoted text is matched so as to skip it.
_SCHEME = re.compile(r""""[^"]*+"|(?:^|,)\s*+([A-Za-z][\w-]*+)(?!\s*=)""")
_DIGEST_ALGORITHMS = ("MD5", "MD5-SESS", "SHA", "SHA-256", "SHA-512")
_NOTE = "realms"
_MOST_WITNESSES = 5
# Until a realm has judged the password, these go one by one, or a wrong one would be tried by all threads at once.
_FIRST_REQUESTS = 30


class Challenge(NamedTuple):
    scheme: str
    params: dict[str, str]
    # With its server, because realms of one name on two servers are not one.
    realm: str

    @property
    def is_supported(self) -> bool:
        if self.scheme.lower() != "digest":
            return self.scheme.lower() == "basic"
        has_known_algorithm = self.params.get("algorithm", "MD5").upper() in _DIGEST_ALGORITHMS
        qualities = re.split(r"[\s,]+", self.params.get("qop", "auth"))
        return has_known_algorithm and "auth" in qualities and "nonce" in self.params


def challenges(response: Response) -> list[Challenge]:
    """The ways of signing in that a 401 offers."""
    found = []
    for header in response.headers.getlist("www-authenticate") if response.status == 401 else ():
        starts = [match for match in _SCHEME.finditer(header) if match[1]]
        ends = [*(start.start() for start in starts[1:]), len(header)]
        for start, end in zip(starts, ends, strict=False):
            written = parse_dict_header(header[start.end() : end].strip())
            params = {name.strip().lower(): value or "" for name, value in written.items()}
            found.append(Challenge(start[1], params, f"{urls.host_of(response.url)} {params.get('realm', '')}"))
    return found


class Password:
    """Safe to share between threads."""

    def __init__(self, user_and_password: str, cookies: Cookies) -> None:
        self._basic = "Basic " + b64encode(user_and_password.encode()).decode()
        user, _, password = user_and_password.partition(":")
        self._digest = HTTPDigestAuth(user, password)
        self._cookies = cookies
        self._lock = threading.RLock()
        # Whether each realm has accepted the password.
        self._verdicts: dict[str, bool] = dict(cookies.noted(_NOTE) or {})
        # Some servers never ask, so Basic is sent with every request until there is a reason not to.
        self._sends_basic_unasked = all(self._verdicts.values())
        # URLs that opened with it. One that does not open without it shows that it is right.
        self._witnesses: deque[str] = deque(maxlen=_MOST_WITNESSES)
        self._requests = 0
        self._of_thread = threading.local()

    def send(self, request: Request, send: Send) -> Response:
        self._requests += 1
        is_untried = not self._verdicts and self._requests <= _FIRST_REQUESTS
        with self._lock if is_untried else nullcontext():
            return self._send(request, send)

    def _send(self, request: Request, send: Send) -> Response:
        unasked = self._unasked_header(request)
        response = send(_authorized(request, unasked))
        challenge = _best_challenge(response)
        if challenge is None:
            if unasked == self._basic and response.status in (200, 304) and request.method == "GET":
                self._witnesses.append(request.url)
            return response
        if unasked == self._basic and challenge.scheme.lower() == "basic":
            self._judge_refusal(challenge.realm, send)
            return response
        with self._lock:
            if challenge.realm not in self._verdicts:
                # The first try is made alone.
                response = send(_authorized(request, self._answer(challenge, request)))
                # Some servers refuse a password with 403, and many keep robots.txt from everyone in that way.
                if response.status != 403 or not request.url.endswith("/robots.txt"):
                    self._decide(challenge.realm, is_accepted=response.status not in (401, 403))
                return response
        if not self._verdicts[challenge.realm]:
            return response
        return send(_authorized(request, self._answer(challenge, request)))

    def _unasked_header(self, request: Request) -> str:
        last: Challenge | None = getattr(self._of_thread, "challenge", None)
        if last and self._verdicts.get(last.realm) and last.realm.startswith(urls.host_of(request.url) + " "):
            return self._answer(last, request)
        return self._basic if self._sends_basic_unasked else ""

    def _judge_refusal(self, realm: str, send: Send) -> None:
        """The password is wrong, unless it has opened other pages. Then its user only may not see this one."""
        with self._lock:
            while self._witnesses and not self._verdicts.get(realm):
                with suppress(NoPage):
                    if challenge := _best_challenge(send(Request(self._witnesses.pop()))):
                        self._decide(challenge.realm, is_accepted=True)
            if realm not in self._verdicts:
                self._decide(realm, is_accepted=False)

    def _decide(self, realm: str, is_accepted: bool) -> None:
        self._verdicts[realm] = is_accepted
        self._sends_basic_unasked &= is_accepted
        self._cookies.note(_NOTE, dict(self._verdicts))

    def _answer(self, challenge: Challenge, request: Request) -> str:
        if challenge.scheme.lower() == "basic":
            return self._basic
        self._of_thread.challenge = challenge
        # requests answers a challenge only inside a Session, so it is handed this one directly.
        self._digest.init_per_thread_state()
        quality = {"qop": "auth"} if "qop" in challenge.params else {}
        self._digest._thread_local.chal = {"realm": ""} | challenge.params | quality  # type: ignore[attr-defined]
        header = self._digest.build_digest_header(request.method, request.url) or ""
        # http.client sends Latin-1, so this puts the user's name on the wire in UTF-8.
        user = str(self._digest.username)
        return header.replace(user, user.encode().decode("latin-1"), 1)


def _best_challenge(response: Response) -> Challenge | None:
    """Basic, if both are offered, because it has then been sent already."""
    supported = [challenge for challenge in challenges(response) if challenge.is_supported]
    return max(supported, key=lambda challenge: challenge.scheme.lower() == "basic", default=None)


def _authorized(request: Request, header: str) -> Request:
    return replace(request, headers=request.headers | {"Authorization": header}) if header else request
