"""Form fields and validators for site options. They check the browser's form and the command's flags alike."""

import re
import ssl
from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from crawls.options import rule_checks
from crawls.web import extras, ids
from crawls.web.browser import chromium
from crawls.web.net import cookie_files
from crawls.web.why import Why

MAX_LINES = 200
MAX_COOKIE_FILE_BYTES = 10 * 1024 * 1024
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----", re.A)


class DepthField(forms.IntegerField):
    """A whole number, or "all", which is None."""

    widget = forms.TextInput

    def __init__(self) -> None:
        super().__init__(min_value=0, max_value=1_000_000)

    def to_python(self, value: Any) -> int | None:
        if str(value).strip().lower() == "all":
            return None
        try:
            return super().to_python(value)
        except ValidationError:
            raise ValidationError(_("Enter a whole number, or “all” for no limit.")) from None


# It raises ValueError, or returns the spelling to save, or None to save what was written.
Check = Callable[[str], str | None]


def _checked(check: Check, written: str) -> str:
    try:
        spelling = check(written)
    except ValueError as error:
        raise ValidationError(str(error)) from None
    return written if spelling is None else spelling


class CheckedField(forms.CharField):
    def __init__(self, check: Check) -> None:
        super().__init__(max_length=2000)
        self.check = check

    def clean(self, value: Any) -> str:
        written = super().clean(value)
        return _checked(self.check, written) if written else ""


class LinesField(forms.CharField):
    """One value on each line, or one for each use of the flag."""

    def __init__(self, check: Check = str) -> None:
        super().__init__(widget=forms.Textarea({"rows": 2, "spellcheck": "false"}))
        self.check = check

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> tuple[str, ...]:
        text = super().clean(self.prepare_value(value))
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if len(lines) > MAX_LINES:
            raise ValidationError(_("Give at most %(limit)d.") % {"limit": MAX_LINES})
        return tuple(_checked(self.check, line) for line in lines)


class CertificatesField(forms.CharField):
    """The certificates themselves, not a path, so that workers on other machines have them too."""

    widget = forms.Textarea({"rows": 2, "spellcheck": "false"})

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        pem = "\n".join(_CERTIFICATE.findall(text))
        try:
            if text:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
        except (ssl.SSLError, ValueError):
            raise ValidationError(_("This is not a certificate in PEM form (-----BEGIN CERTIFICATE-----).")) from None
        return pem


class _UploadOrText(forms.FileInput):
    """A browser uploads the file. The command line, the API and site files give its text."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return files.get(name) or data.get(name)


class CookieFileField(forms.Field):
    """Only the lines that hold cookies. Saving the site drops those of other hosts."""

    widget = _UploadOrText({"accept": ".txt"})

    def clean(self, value: Any) -> str:
        if isinstance(value, UploadedFile):
            # Imported here for start-up time: most commands are given no file.
            from crawls.web.markup import decoding

            if (value.size or 0) > MAX_COOKIE_FILE_BYTES:
                raise ValidationError(_("The file is over %d MB.") % (MAX_COOKIE_FILE_BYTES >> 20))
            _encoding, value = decoding.decode(None, value.read())
        elif not value:
            return ""
        cookies = cookie_files.parse(str(value))
        if not cookies:
            raise ValidationError(_("This is not a cookies.txt. Save the cookies in the Netscape format, not as JSON."))
        return "\n".join(cookie.line for cookie in cookies)


class RulesField(forms.Field):
    def clean(self, value: Any) -> tuple[dict[str, Any], ...]:
        try:
            return rule_checks.check(value or ())
        except ValueError as error:
            raise ValidationError(str(error)) from None


def check_browser(is_wanted: bool) -> None:
    if is_wanted:
        _checked(chromium.find_browser, settings.WEBCRAWL_BROWSER)


def check_ocr(is_wanted: bool) -> None:
    if is_wanted and not extras.is_at_hand("rapidocr"):
        raise ValidationError(Why.NEEDS_OCR_EXTRA())


def check_auth(value: str) -> None:
    if ":" not in value:
        raise ValidationError(_("Write it as user:password."))


def check_user_agent(value: str) -> None:
    if not (value.isascii() and value.isprintable()):
        raise ValidationError(_("Use plain ASCII characters on one line."))


def check_ids(value: str) -> None:
    try:
        ids.id_range(value)
    except ValueError:
        raise ValidationError(
            _("Write it as FROM-TO, such as 1-500, or as 100- to go on until they run out.")
        ) from None
