"""The request that a sign-in form makes when a person fills it in and sends it. This runs in a child."""

import re
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from urllib3 import encode_multipart_formdata

from crawls.web import urls
from crawls.web.discovery import pager_words
from crawls.web.markup import decoding
from crawls.web.net.messages import Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

_POST_BACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?['"]([^'"\\]+)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)
_SIGN_IN_LABEL = re.compile(pager_words.SIGN_IN_LABEL, re.I)
_SIGN_IN_NAME = re.compile(r"log[io]n|sign-?in", re.I)
_BUTTON_TYPES = ("submit", "image", "button", "reset", "file")


def filled_form(page: Response, given: dict[str, str]) -> Request | None:
    """None if the page has no sign-in form. Raises NoPage if it has one with other fields."""
    # It is slow to load, and few sites have a sign-in.
    from bs4 import BeautifulSoup

    encoding, html = decoding.decode(page.headers.get("content-type"), page.body, page.url)
    soup = BeautifulSoup(html, "html.parser")
    passwords = [each for each in soup.select("input[type=password i][name]") if _given_name(each, given)]
    password, form = next(((each, form) for each in passwords if (form := _form_of(each, soup))), (None, None))
    if password is None or form is None:
        shown = soup.select("form:has([type=password i]) input[name]:not([type=hidden i])")
        if names := ", ".join(str(each["name"]) for each in shown if _type_of(each) not in _BUTTON_TYPES):
            raise NoPage(Outcome.SIGN_IN_FAILED, Why.OTHER_SIGN_IN_FIELDS(names=names[:200]))
        return None

    controls = [each for each in soup.select("input,select,textarea,button,a") if _form_of(each, soup) is form]
    values = _values(controls, given)
    sender = _sender(controls, password)
    if sender is not None:
        values = values | _values_of_sender(sender) | {name: given[name] for name in given.keys() & values.keys()}
    base = soup.select_one("base[href]")
    base_url = (urls.resolve(page.url, str(base["href"]), encoding) if base else None) or page.url
    written_action = str((sender.get("formaction") if sender else None) or form.get("action") or "").strip()
    action = (urls.resolve(base_url, written_action, encoding) if written_action else None) or page.url
    return _request(form, action, values, page.url, encoding)


def _form_of(control: "Tag", soup: "BeautifulSoup") -> "Tag | None":
    if form_id := control.get("form"):
        return soup.find("form", id=str(form_id))
    return control.find_parent("form")


def _type_of(control: "Tag") -> str:
    return str(control.get("type") or ("submit" if control.name == "button" else "text")).lower()


def _given_name(control: "Tag", given: dict[str, str]) -> str | None:
    """ASP.NET puts the names of a field's containers before its own, as in ctl00$Main$user."""
    name = str(control.get("name", ""))
    spellings = (name, name.rpartition("$")[2], str(control.get("id", "")))
    return next((each for each in spellings if each in given), None)


def _values(controls: "list[Tag]", given: dict[str, str]) -> dict[str, str]:
    values = {}
    unused = dict(given)
    names = {control.get("name") for control in controls}
    for control in controls:
        name, kind = str(control.get("name", "")), _type_of(control)
        if not name or control.name == "a" or kind in _BUTTON_TYPES:
            continue
        given_name = _given_name(control, given)
        if given_name and (given_name == name or given_name not in names):
            values[name] = given[given_name]
            unused.pop(given_name, None)
        elif control.has_attr("disabled") or (kind in ("checkbox", "radio") and not control.has_attr("checked")):
            continue
        elif control.name == "select":
            if chosen := control.select_one("option[selected]") or control.select_one("option"):
                values[name] = str(chosen.get("value", chosen.find(string=True) or "")).strip()
        else:
            default = "on" if kind in ("checkbox", "radio") else control.text if control.name == "textarea" else ""
            values[name] = str(control.get("value", default))
    return values | unused


def _sender(controls: "list[Tag]", password: "Tag") -> "Tag | None":
    """The control that a person would press. On an ASP.NET page, the one form also holds all the other buttons."""
    senders = [each for each in controls if _type_of(each) in ("submit", "image") or _post_back(each)]
    place = {id(control): number for number, control in enumerate(controls)}

    def unlikeliness(sender: "Tag") -> tuple[bool, bool, bool]:
        picture = sender.find("img") or sender
        labels = (sender.text, sender.get("value"), sender.get("title"), picture.get("alt"))
        says_so = any(_SIGN_IN_LABEL.search(str(label)) for label in labels if label)
        own_name = re.split("[$_]", str(sender.get("name") or sender.get("id") or ""))[-1]
        return not says_so, place[id(sender)] < place[id(password)], not _SIGN_IN_NAME.search(own_name)

    return min(senders, key=unlikeliness, default=None)


def _post_back(control: "Tag") -> re.Match[str] | None:
    return _POST_BACK.search(f"{control.get('href', '')} {control.get('onclick', '')}")


def _values_of_sender(sender: "Tag") -> dict[str, str]:
    name, kind = str(sender.get("name", "")), _type_of(sender)
    if kind == "image":
        prefix = f"{name}." if name else ""
        return {f"{prefix}x": "1", f"{prefix}y": "1"}
    if kind == "submit":
        return {name: str(sender.get("value", ""))} if name else {}
    post_back = _post_back(sender)
    return {"__EVENTTARGET": post_back[1], "__EVENTARGUMENT": post_back[2]} if post_back else {}


def _request(form: "Tag", action: str, values: dict[str, str], page_url: str, encoding: str) -> Request:
    if "utf-8" in str(form.get("accept-charset", "")).lower() or encoding.startswith("utf"):
        encoding = "utf-8"
    headers = {"Referer": page_url, "Origin": urls.origin_of(page_url)}
    query = urlencode(values, encoding=encoding, errors="xmlcharrefreplace")
    # A form that names no method is nearly always posted by a script.
    if str(form.get("method", "")).lower() == "get":
        return Request(f"{action.partition('?')[0]}?{query}", headers={"Referer": page_url})
    if "multipart" in str(form.get("enctype", "")).lower():
        parts = {name: value.encode(encoding, "xmlcharrefreplace") for name, value in values.items()}
        body, content_type = encode_multipart_formdata(parts)
        return Request(action, "POST", headers | {"Content-Type": content_type}, body)
    return Request(action, "POST", headers | {"Content-Type": "application/x-www-form-urlencoded"}, query.encode())
