from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _

from crawls.reports.crawl_report import Count
from crawls.sites import audiences, edits
from crawls.web import urls
from crawls.wording import reasons, uncoded

register = template.Library()
register.filter("audience", audiences.of)
register.filter("is_editable_by", edits.may_edit)
register.filter("readable", urls.readable)
register.filter("is_in_folder", urls.is_in_folder)
register.filter("worded", reasons.worded)
# Version 1's templates use it.
register.filter("translated", uncoded.translated)


@register.simple_tag
def link_to(url: str, words: str = "", css_class: str = "") -> str:
    """No browser opens an address in a folder, so that is only text."""
    styled = format_html(' class="{}"', css_class) if css_class else ""
    if urls.is_in_folder(url):
        return format_html("<span{}>{}</span>", styled, words or urls.readable(url))
    return format_html('<a{} href="{}" rel="noreferrer">{}</a>', styled, url, words or urls.readable(url))


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return _("%.1f s") % seconds
    minutes, rest = divmod(int(seconds), 60)
    if minutes < 60:
        return _("%(minutes)d min %(seconds)d s") % {"minutes": minutes, "seconds": rest}
    return _("%(hours)d h %(minutes)d min") % {"hours": minutes // 60, "minutes": minutes % 60}


@register.filter
def grouped(number: int) -> str:
    return f"{number:,}"


@register.filter
def largest(counts: list[Count]) -> int:
    return max(count.number for count in counts)


@register.filter
def items(mapping: dict[str, object]) -> list[tuple[str, object]]:
    """For a mapping that may itself have the key "items"."""
    return list(mapping.items())


@register.filter
def can_use_admin(user: Any) -> bool:
    """To staff with no other permission than to crawl, it would show nothing."""
    return bool(user.is_staff and user.get_all_permissions() - {"crawls.add_crawl"})


@register.filter
def is_address(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith(("http://", "https://")) and " " not in cell
