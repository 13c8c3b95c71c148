"""TLS contexts, and what to tell someone whose handshake failed."""

import ssl
import warnings
from functools import lru_cache
from os import environ
from os.path import isdir

import certifi

from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.why import Why

_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


@lru_cache(maxsize=16)
def context(ca_pem: str = "", insecure: bool = False, old_tls: bool = False) -> ssl.SSLContext:
    """Shared, because loading the CA bundle costs five times as much as a handshake."""
    result = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if insecure:
        result.check_hostname = False
        result.verify_mode = ssl.CERT_NONE
    else:
        _trust_the_usual_authorities(result)
    if ca_pem:
        result.load_verify_locations(cadata=ca_pem)
    if old_tls:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            result.minimum_version = ssl.TLSVersion.TLSv1
        result.set_ciphers("DEFAULT:@SECLEVEL=0")
        result.options |= getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 0x4)
    return result


def _trust_the_usual_authorities(context: ssl.SSLContext) -> None:
    """Raises NoPage. The variables name a file or a folder, as they do for requests."""
    variable = next((name for name in _BUNDLE_VARIABLES if environ.get(name)), "")
    path = environ[variable] if variable else certifi.where()
    try:
        if isdir(path):
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError:
        raise NoPage(Outcome.TLS, Why.BAD_CA_BUNDLE(variable=variable)) from None


def explain(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        problem = error.verify_message.rstrip(".")
        if "issuer" in problem or "self" in problem:
            advice = Why.TRY_CA_FILE()
        elif "weak" in problem:
            advice = Why.TRY_OLD_TLS()
        else:
            advice = Why.TRY_INSECURE()
        return joined(Why.CERTIFICATE_REFUSED(problem=problem), advice)
    if error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return Why.NO_TLS()
    return Why.HANDSHAKE_FAILED(detail=str(error.reason or error))
