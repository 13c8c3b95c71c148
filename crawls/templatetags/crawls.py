from django import template

from crawls.report import Count
from crawls.web import urls

register = template.Library()
register.filter("readable", urls.readable)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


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
