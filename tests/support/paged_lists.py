"""A site whose lists are each paged another way. A list is at /NAME/, and its items at /NAME/item/NUMBER."""

import json
import re
from urllib.parse import parse_qs, urlsplit

from tests.support.server import Reply, page

# Every page has it, so that the server can tell which pages ran in a browser.
BEACON = "<script>fetch('/ran?' + location.pathname)</script>"
LINKS = """rows => rows.map(row => `<li><a href="item/${row.id}">${row.title}</a></li>`).join("")"""


class PagedList:
    def __init__(self, name, items, per_page):
        self.name, self.items, self.per_page = name, items, per_page
        self.pages = -(-items // per_page)

    def rows(self, number):
        """Pages count from 1."""
        ids = range((number - 1) * self.per_page, min(self.items, number * self.per_page))
        return [{"id": each, "title": f"关于{self.name}的第{each}号通知"} for each in ids]

    def links(self, number):
        return "".join(
            f'<li><a href="/{self.name}/item/{row["id"]}">{row["title"]}</a></li>' for row in self.rows(number)
        )

    def frame(self, body):
        return (
            f"<!doctype html><title>{self.name}</title><nav><a href=/>首页</a></nav><h1>{self.name}</h1>{body}{BEACON}"
        )

    def answer(self, rest, request):
        asked = {name: values[0] for name, values in parse_qs(request.body.decode() or urlsplit(rest).query).items()}
        if item := re.fullmatch(r"item/(\d+)", rest):
            text = f"This is notice {item[1]} of the list {self.name}, and it has a few words of its own."
            return page(text, "/", title=f"{self.name} {item[1]}") + BEACON if int(item[1]) < self.items else None
        if rest.startswith("data"):
            number = int(asked["page"])
            return Reply(json.dumps({"rows": self.rows(number), "more": number < self.pages}), type="application/json")
        body = WAYS[self.name](self, rest, asked)
        return body if body is None or isinstance(body, Reply) else self.frame(body)


def plain_links(paged, rest, asked):
    number = int(asked.get("page", 1))
    onward = f'<a href="?page={number + 1}">下一页</a>' if number < paged.pages else '<a href="javascript:;">下一页</a>'
    return f"<ul>{paged.links(number)}</ul><div class=pager>{onward}</div>"


def create_page_html(paged, rest, asked):
    name = re.fullmatch(r"(?:index_(\d+)\.html)?", rest)
    number = int(name[1] or 0) if name else paged.pages
    if number >= paged.pages:
        return None
    script = f'createPageHTML({paged.pages}, {number}, "index", "html")'
    return f"<ul>{paged.links(number + 1)}</ul><script>function createPageHTML() {{}}\n{script}</script>"


def next_button(paged, rest, asked):
    """The list comes by POST, and its rows have click handlers."""
    return """<ul id=list></ul><button id=next>下一页</button><script>
    let number = 1;
    async function show() {
      const data = await (await fetch("data", {method: "POST", body: "page=" + number})).json();
      list.replaceChildren(...data.rows.map(row => {
        const item = Object.assign(document.createElement("li"), {textContent: row.title});
        item.addEventListener("click", () => { location.href = "item/" + row.id });
        return item;
      }));
      next.disabled = !data.more;
    }
    next.onclick = () => { number++; show() };
    show();
    </script>"""


def load_more(paged, rest, asked):
    return f"""<ul id=list>{paged.links(1)}</ul><button id=more>Load more</button><script>
    let number = 1;
    more.addEventListener("click", () => fetch("data?page=" + ++number).then(got => got.json()).then(data => {{
      list.insertAdjacentHTML("beforeend", ({LINKS})(data.rows));
      if (!data.more) more.remove();
    }}));
    </script>"""


def endless_scroll(paged, rest, asked):
    """Its script is in a file of its own, and waits for the scrolling to pause."""
    if rest == "list.js":
        script = f"""let number = 1, pause;
        addEventListener("scroll", () => {{ clearTimeout(pause); pause = setTimeout(async () => {{
          if (innerHeight + scrollY < document.body.scrollHeight - 50) return;
          const data = await (await fetch("data?page=" + ++number)).json();
          document.querySelector("ul").insertAdjacentHTML("beforeend", ({LINKS})(data.rows));
        }}, 50) }});"""
        return Reply(script, type="text/javascript")
    return f"<style>li {{ height: 200px }}</style><ul>{paged.links(1)}</ul><script src=list.js></script>"


def observed_mark(paged, rest, asked):
    return f"""<ul id=list></ul><div id=mark></div><script>
    let number = 0;
    new IntersectionObserver(async ([entry]) => {{
      if (!entry.isIntersecting) return;
      const data = await (await fetch("data?page=" + ++number)).json();
      list.insertAdjacentHTML("beforeend", ({LINKS})(data.rows));
    }}).observe(mark);
    </script>"""


def post_back_grid(paged, rest, asked):
    """It shows three page numbers at a time, and takes only those that the page which was posted offered."""
    argument = asked.get("__EVENTARGUMENT", "Page$1")
    if argument.startswith("Select$"):
        row = paged.rows(int(asked["__VIEWSTATE"]))[int(argument[7:])]
        return Reply(status=302, headers={"Location": f"item/{row['id']}"})
    number = int(argument[5:])
    if number > int(asked.get("__VIEWSTATE", 0)) + 3:
        return Reply(status=500)
    first = (number - 1) // 3 * 3 + 1

    def cell(target):
        label = target if target < first + 3 else "..."
        link = f"""<a href="javascript:__doPostBack('grid','Page${target}')">{label}</a>"""
        return f"<td><span>{target}</span></td>" if target == number else f"<td>{link}</td>"

    def row(place, facts):
        href = f"javascript:__doPostBack('grid','Select${place}')" if paged.name == "select" else f"item/{facts['id']}"
        return f'<tr><td><a href="{href}">{facts["title"]}</a></td><td>2026-01-01</td></tr>'

    rows = "".join(row(*each) for each in enumerate(paged.rows(number)))
    pager = "".join(map(cell, range(first, min(first + 3, paged.pages) + 1)))
    return f"""<form method=post id=form1><input type=hidden name=__VIEWSTATE value={number}>
    <input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>
    <table id=grid>{rows}<tr><td colspan=2><table><tr>{pager}</tr></table></td></tr></table></form><script>
    function __doPostBack(target, argument) {{
      form1.__EVENTTARGET.value = target; form1.__EVENTARGUMENT.value = argument; form1.submit();
    }}</script>"""


def page_numbers(paged, rest, asked):
    """It has no "next". One handler serves all its rows, and opens them in a new window."""
    return f"""<table><tbody id=list></tbody></table><div class=pagination id=numbers></div><script>
    function show(number) {{
      const request = new XMLHttpRequest();
      request.open("GET", "data?page=" + number);
      request.onload = () => {{
        const rows = JSON.parse(request.responseText).rows;
        list.innerHTML = rows.map(row => `<tr data-id=${{row.id}}><td>${{row.id}}<td>${{row.title}}`).join("");
        numbers.innerHTML = Array.from({{length: {paged.pages}}}, (_, n) => `<a href=#>${{n + 1}}</a>`).join(" ");
      }};
      request.send();
    }}
    numbers.onclick = event => show(event.target.textContent);
    document.addEventListener("click", event => {{
      const row = event.target.closest("tr");
      if (row) window.open("item/" + row.dataset.id);
    }});
    show(1);
    </script>"""


def router(paged, rest, asked):
    """As in React: one handler at the root, a view that replaces the list, and a list that forgets its page."""
    return """<div id=root></div><script>
    async function list(number) {
      const data = await (await fetch("data?page=" + number)).json();
      const rows = data.rows.map(row => `<div class=card data-id=${row.id}>${row.title}</div>`).join("");
      const onward = data.more ? `<button class=pagination-next data-to=${number + 1}><i></i></button>` : "";
      root.innerHTML = `<div>${rows}</div><div class=pagination>${onward}</div>`;
    }
    root.addEventListener("click", ({target}) => {
      const {id, to} = target.closest("[data-id],[data-to]").dataset;
      if (to) return list(Number(to));
      try { history.pushState({}, "", "item/" + id) } catch { location.assign("item/" + id) }
      Promise.resolve().then(() => { root.innerHTML = "<p>One item</p>" });
    });
    addEventListener("popstate", () => list(1));
    list(1);
    </script>"""


WAYS = {
    "links": plain_links,
    "cms": create_page_html,
    "next": next_button,
    "more": load_more,
    "scroll": endless_scroll,
    "grid": post_back_grid,
    "mark": observed_mark,
    "select": post_back_grid,
    "numbers": page_numbers,
    "router": router,
}
WITHOUT_BROWSER = ("links", "cms")


def routes(names, items, per_page):
    lists = {name: PagedList(name, items, per_page) for name in names}

    def answer(request):
        name, slash, rest = request.path[1:].partition("/")
        return lists[name].answer(rest, request) if slash and name in lists else Reply(status=204)

    return {"/": page("The lists of this site.", *(f"/{name}/" for name in names)) + BEACON, "*": answer}


def item_paths(names, items):
    return {f"/{name}/item/{number}" for name in names for number in range(items)}


def rendered_paths(site):
    return {path.removeprefix("/ran?") for path in site.paths if path.startswith("/ran?")}
