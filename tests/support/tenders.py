"""A site of tenders, newest first, whose sidebar and counters change at every request."""

import random
import re
from itertools import count

from tests.support import files
from tests.support.server import Reply

GOODS = "办公家具 校车租赁 食堂设备 道路养护 图书 绿化工程 空调 保洁服务 实验器材 路灯".split()


class Tenders:
    """Its routes are `{"*": tenders}`."""

    def __init__(self, total=30, on_a_list=10, town="青川"):
        self.town = town
        self.on_a_list = on_a_list
        # By number: what is bought, more text, and the text of an attachment.
        self.notices = {}
        self.failing = set()
        self._views = count(100)
        for number in range(total):
            self.publish(GOODS[number % len(GOODS)])

    def publish(self, goods, more="", attached=""):
        number = max(self.notices, default=0) + 1
        self.notices[number] = goods, more, attached
        return f"/notice/{number}.html"

    def edit(self, number, more):
        goods, _more, attached = self.notices[number]
        self.notices[number] = goods, more, attached

    def headline(self, number):
        return f"{self.town}市第{number}号{self.notices[number][0]}采购招标公告"

    def __call__(self, request):
        if request.path in self.failing:
            return Reply(status=500)
        kind, number = re.fullmatch(r"/(?:(\w+)/\D*(\d+)\.\w+)?|.*", request.path).groups("")
        if kind in ("notice", "files") and int(number) not in self.notices:
            return None
        if kind == "files":
            return Reply(files.pdf([f"第{number}号采购清单", self.notices[int(number)][2]]), type="application/pdf")
        return self._framed(self._notice(int(number)) if kind == "notice" else self._list(int(number or 1)))

    def _links(self, numbers):
        return "".join(f'<li><a href="/notice/{each}.html">{self.headline(each)}</a></li>' for each in numbers)

    def _framed(self, main):
        views = next(self._views)
        known = sorted(self.notices)
        shown = known[-2:] + random.Random(views).sample(known[-self.on_a_list : -2], 3)
        return f"""<html><head><title>{self.town}市公共资源交易网</title></head><body>
            <div class="top"><a href="/">首页</a></div>
            <div class="side"><b>热门公告</b><ul>{self._links(shown)}</ul></div>
            <div class="main">{main}</div>
            <div class="foot">主办：{self.town}市交易中心 您是第{views}位访客</div></body></html>"""

    def _list(self, page):
        newest_first = sorted(self.notices, reverse=True)
        last = -(-len(newest_first) // self.on_a_list)
        labelled = [(each, each) for each in range(page - 2, page + 3)]
        labelled += [(page - 1, "上一页"), (page + 1, "下一页"), (last, "尾页")]
        pager = " ".join(
            f'<a href="/list/{each}.html">{label}</a>'.replace("/list/1.html", "/")
            for each, label in labelled
            if 1 <= each <= last and each != page
        )
        rows = self._links(newest_first[(page - 1) * self.on_a_list : page * self.on_a_list])
        return f'<ul>{rows}</ul><div class="pager">{pager}</div>'

    def _notice(self, number):
        goods, more, attached = self.notices[number]
        attachment = f'<p>附件：<a href="/files/{number}.pdf">采购清单.pdf</a></p>' if attached else ""
        return f"""<h1>{self.headline(number)}</h1>
            <div>发布时间：2026-03-{number % 28 + 1:02} 浏览次数：{next(self._views)}</div>
            <p>{self.town}市第{number}号项目现公开采购{goods}，预算为{number * 7 + 20}万元，欢迎合格的供应商参加。</p>
            <p>投标人应在第{number}号开标室递交{goods}的投标文件，逾期送达的不予受理，联系人为第{number}科室。</p>
            <p>{more}</p>{attachment}"""
