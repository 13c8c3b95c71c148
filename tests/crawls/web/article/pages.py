"""Reading one page, with no crawl."""

from crawls.web.links import LinkPolicy
from crawls.web.read_step import ReadJob, read_page
from crawls.web.types import Recipe, Source

URL = "http://a.test/news/1.html"
CHINESE = [
    "今年的水稻育秧工作已经全面展开，各乡镇的农技人员都到了田间地头。",
    "据介绍，2019年3月8日建成的育秧中心今年首次满负荷运转，可以供应全县一半的秧苗。",
]
ENGLISH = [
    "The council has agreed to plant four hundred willows along the river, from the old mill down to the weir.",
    "Work was first proposed on March 3, 2017, and it is now expected to be finished before the autumn floods.",
]


def paragraphs(lines):
    return "".join(f"<p>{line}</p>" for line in lines)


def content_of(html, **recipe):
    source = Source(URL, html.encode(), content_type="text/html; charset=utf-8", recipe=Recipe(**recipe))
    return read_page(ReadJob(source, LinkPolicy(), ())).content


def article_of(html, **recipe):
    return content_of(html, **recipe).article
