"""Which answers are no page, going by their status, and what to say of them."""

from crawls.web.net import passwords
from crawls.web.net.messages import Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.why import Why

_ADVICE = {403: Why.TRY_COOKIE(), 429: Why.TRY_LONGER_DELAY()}
# Windows offers the second in place of the first, or beside it.
_WINDOWS_SCHEMES = ("ntlm", "negotiate")


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def as_reason(response: Response) -> str:
    phrase = response.phrase[:60].rstrip()
    if phrase:
        return Why.ANSWERED_WITH_PHRASE(status=response.status, phrase=phrase)
    return Why.ANSWERED(status=response.status)


def check(response: Response, is_for_fields: bool, has_password: bool) -> None:
    """Raises NoPage unless the body is what was asked for. The caller has dealt with redirects."""
    status = response.status
    if not 200 <= status < 300:
        advice = _advice_on_sign_in(response, has_password) if status == 401 else _ADVICE.get(status, "")
        raise NoPage(Outcome.HTTP_ERROR, joined(as_reason(response), advice), is_transient(status))
    if status == 206:
        raise NoPage(Outcome.HTTP_ERROR, Why.ANSWERED_IN_PART(), transient=True)
    if status == 202 and not (is_for_fields and response.body):
        raise NoPage(Outcome.HTTP_ERROR, Why.ANSWERED_NOT_YET(), transient=True)
    if status in (204, 205) or (status != 200 and not response.body):
        raise NoPage(Outcome.NOT_A_PAGE, Why.ANSWERED_NOTHING(status=status))


def _advice_on_sign_in(response: Response, has_password: bool) -> str:
    offered = passwords.challenges(response)
    if any(challenge.is_supported for challenge in offered):
        return Why.PASSWORD_REFUSED() if has_password else Why.TRY_CREDENTIALS()
    if schemes := [challenge.scheme for challenge in offered if challenge.scheme.lower() in _WINDOWS_SCHEMES]:
        return Why.WANTS_WINDOWS_SIGN_IN(schemes=", ".join(dict.fromkeys(schemes)))
    return Why.TRY_CREDENTIALS()
