"""A society's website, as an old content management system would make it: GBK, tables, and one title for all."""

import re
from datetime import date, timedelta
from itertools import count

from tests.support import files
from tests.support.server import Reply

TITLE = "新闻动态--青川园艺学会"
PLANTS = "月季 兰花 菊花 牡丹 茶花 杜鹃 荷花 桂花 水仙 梅花".split()
EVENTS = "栽培讲座 修剪培训 品种展览 病害防治 嫁接比赛 苗木交流 摄影征集 施肥研讨 越冬养护 盆景评选".split()
EVENTS += [f"{season}{event}" for season, event in zip("春夏秋冬" * 3, EVENTS, strict=False)]
ON_A_LIST = 20


def headline(number):
    return "关于寒假温室值班安排的通知" if number == 3 else f"关于举办{PLANTS[number % 10]}{EVENTS[number // 10]}的通知"


def day(number):
    return date(2021, 3, 1) + timedelta(days=3 * number)


class Notices:
    """Its routes are `{"*": notices}`. Every answer has new counters and a new time."""

    def __init__(self, total=200):
        self.total = total
        self.label = "最新通知"
        self.latest = [3, 1, 2, 4, 5]
        # By the number of a notice, one more paragraph.
        self.additions = {}
        self._views = count(100)

    def __call__(self, request):
        kind, number = re.fullmatch(r"/(?:(\w+)/(\d+)\.\w+)?|.*", request.path).groups("")
        if kind == "files":
            return Reply(files.pdf([f"报名表 第{number}号", "姓名 单位 联系电话"]), type="application/pdf")
        main = self._notice(int(number)) if kind == "info" else self._list(int(number or 0))
        return Reply(self._framed(main).encode("gbk"), type="text/html")

    def _framed(self, main):
        latest = "".join(f'<li><a href="/info/{each}.htm">{headline(each)}</a></li>' for each in self.latest)
        return f"""<html><head><meta http-equiv="Content-Type" content="text/html; charset=gb2312">
            <title>{TITLE}</title></head><body>
            <table><tr><td>青川园艺学会</td><td>今天是2026年5月{next(self._views) % 28 + 1}日</td></tr>
            <tr><td><a href="/">首页</a> | <a href="/list/1.htm">通知公告</a> | <a href="/">学会简介</a></td></tr>
            </table><table><tr><td class="lft"><b>{self.label}</b><ul>{latest}</ul>
            <p>本会是由园艺工作者自愿组成的学术团体，欢迎各界朋友加入。</p></td>
            <td>当前位置：<a href="/">首页</a> &gt; 新闻动态{main}</td></tr></table>
            <center>版权所有：青川园艺学会 地址：青川市河滨路十八号<br>您是第{next(self._views)}位访客</center>
            </body></html>"""

    def _list(self, number):
        shown = range(number * ON_A_LIST, min(self.total, (number + 1) * ON_A_LIST))
        rows = "".join(f'<li><a href="/info/{each}.htm">{headline(each)}</a> {day(each)}</li>' for each in shown)
        following = f'<a href="/list/{number + 1}.htm">下一页</a>' if shown.stop < self.total else ""
        return f"<ul>{rows}</ul>{following}"

    def _notice(self, number):
        subject = headline(number)[2:-3]
        marked = ("<h1>{}</h1>", "<h2>{}</h2>", '<div class="title">{}</div>')[number % 3]
        attachment = f'<p>附件：<a href="/files/{number}.pdf">报名表.pdf</a></p>' if number % 10 == 0 else ""
        return f"""{marked.format(headline(number))}
            <div>发布时间：{day(number)} 来源：秘书处 浏览次数：{next(self._views)}</div>
            <div><p>各位会员：</p>
            <p>经理事会研究决定，学会将{subject}，地点在第{number}号温室，请各单位做好准备。</p>
            <p>本次{subject}于2030年1月5日结束，名额为{number + 20}人，按照登记的先后顺序确定。</p>
            <p>{self.additions.get(number, "")}</p>{attachment}</div>
            <div>【打印本页】【关闭窗口】</div>"""
