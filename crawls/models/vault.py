"""Credentials and cookies are stored encrypted, under a key derived from the secret key."""

import json
from base64 import urlsafe_b64encode
from typing import TYPE_CHECKING, Any

from django.utils.crypto import salted_hmac

from crawls.web.why import Why

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

# Part of the stored format.
_SALT = "crawls.vault"


class WrongKey(Exception):
    def __init__(self) -> None:
        super().__init__(Why.OTHER_SECRET_KEY())


def _fernet(secret_key: str = "") -> "Fernet":
    # Most sites have no secrets, and then this never needs loading.
    from cryptography.fernet import Fernet

    return Fernet(urlsafe_b64encode(salted_hmac(_SALT, "", secret_key or None, algorithm="sha256").digest()))


def seal(value: Any) -> str:
    return _fernet().encrypt(json.dumps(value).encode()).decode() if value else ""


def unseal(sealed: str, secret_key: str = "") -> Any:
    """With this installation's secret key, unless another is given."""
    if not sealed:
        return None
    from cryptography.fernet import InvalidToken

    try:
        return json.loads(_fernet(secret_key).decrypt(sealed.encode()))
    except InvalidToken:
        raise WrongKey from None
