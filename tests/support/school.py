"""A small school's website, in Chinese and English."""

from crawls.web import urls
from tests.support.crawling import search


def article(headline, text, day="", title=""):
    byline = f"<div>发布时间：{day}</div>" if day else ""
    return f"<title>{title or headline}</title><h1>{headline}</h1>{byline}<p>{text}</p>"


def holiday(year):
    headline = f"关于{year}年寒假放假安排的通知" if year % 2 else f"{year}年寒假放假通知"
    repeats = "寒假放假期间请注意安全。" * (2030 - year)
    return article(headline, f"全校学生于{year}年1月{year - 2005}日起放假。{repeats}", f"{year - 1}-12-20")


SCHOOL = {f"/holiday/{year}": holiday(year) for year in range(2019, 2028)} | {
    "/tea": article("绿茶的冲泡方法", "水温八十度，先放茶叶，再沿杯壁注水，两分钟后即可饮用。"),
    "/library": article("图书馆开放时间", "图书馆每天八点开门，晚上十点闭馆，节假日另行通知。"),
    "/bank": article("校园银行网点", "银行位于重庆路，可办理校园卡充值。西安校区也有一处。"),
    "/faq": article("常见问题", "什么时候开学？怎么选课？如何缴费？几点上课？请问在哪里报到？"),
    "/password": article("Resetting passwords", "Open the account page and choose a new password."),
    "/library-en": article("Library hours", "The library closes at ten. Closing time is earlier on Sundays."),
    "/chatter": article("Blog", "How do I know what I want? What is my time for? Can I do it?"),
    "/migrations": article("Migrations", "Migrations carry changes of models into the database schema."),
    "/middleware": article("Middleware", "Middleware wraps each request. Write middleware on the command line."),
    "/queries": article("Making queries", "Use select_related to follow keys, or select a few columns."),
}


def paths(results):
    return [urls.target_of(item.url) for item in results.items]


def first(query, **how):
    return next(iter(paths(search(query, **how))), None)
