"""TLS contexts, and what to tell someone whose handshake failed."""

import ssl
import warnings
from functools import lru_cache
from os import environ

import certifi


@lru_cache(maxsize=16)
def context(ca_pem: str = "", insecure: bool = False, old_tls: bool = False) -> ssl.SSLContext:
    """Shared, because loading the CA bundle costs five times as much as a handshake."""
    result = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if insecure:
        result.check_hostname = False
        result.verify_mode = ssl.CERT_NONE
    else:
        result.load_verify_locations(
            environ.get("REQUESTS_CA_BUNDLE") or environ.get("SSL_CERT_FILE") or certifi.where()
        )
    if ca_pem:
        result.load_verify_locations(cadata=ca_pem)
    if old_tls:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            result.minimum_version = ssl.TLSVersion.TLSv1
        result.set_ciphers("DEFAULT:@SECLEVEL=0")
        result.options |= getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 0x4)
    return result


def explain(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        problem = error.verify_message.rstrip(".")
        if "issuer" in problem or "self" in problem:
            mend = "Give the site's CA with --ca-file, or skip the check with --insecure."
        elif "weak" in problem:
            mend = "--old-tls accepts it."
        else:
            mend = "--insecure skips the check."
        return f"The certificate was refused: {problem}. {mend}"
    if error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return "The server does not seem to speak TLS on this port. Try http:// instead of https://."
    return f"The TLS handshake failed ({error.reason or error}). If the server is old, try --old-tls."
