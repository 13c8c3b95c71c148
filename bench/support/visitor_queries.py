"""Queries as visitors would type them, each with the paths of its right pages.

These are model-labelled queries, written without a look at the ranking and never tuned on.
NOTICES is for the site of tests/support/notices.py, PYTHON for the Python 3.11 manual.
Where a query has two pages, they are equally right.
"""

NOTICES: list[tuple[str, set[str]]] = [
    ("寒假值班", {"info/3.htm"}),
    ("牡丹修剪培训", {"info/13.htm"}),
    ("兰花 病害", {"info/31.htm", "info/131.htm"}),
    ("关于举办荷花摄影征集的通知", {"info/66.htm"}),
    ("菊花秋季展览", {"info/122.htm"}),
    ("盆景评选 梅花", {"info/99.htm", "info/199.htm"}),
    ("春季茶花嫁接比赛", {"info/144.htm"}),
    ("桂花栽培讲座在哪里举办", {"info/7.htm", "info/107.htm"}),
    ("杜鹃夏季修剪培训有多少个名额？", {"info/115.htm"}),
    ("寒假期间温室谁值班", {"info/3.htm"}),
    ("水仙花怎么过冬", {"info/88.htm", "info/188.htm"}),
    ("月季嫁结比赛", {"info/40.htm"}),
    ("杜娟苗木交流", {"info/55.htm"}),
    ("hehua shifei", {"info/76.htm", "info/176.htm"}),
    ("hjzb", {"info/3.htm"}),
    ("牡丹冬季施肥研讨会", {"info/173.htm"}),
    ("茶花病虫害防治", {"info/34.htm", "info/134.htm"}),
    ("月季盆景评选报名表", {"info/90.htm", "files/90.pdf"}),
    ("57号温室", {"info/57.htm"}),
    ("2022 兰花摄影", {"info/161.htm"}),
]

PYTHON: list[tuple[str, set[str]]] = [
    ("lru_cache", {"library/functools.html"}),
    ("os.path.splitext", {"library/os.path.html"}),
    ("asyncio gather", {"library/asyncio-task.html"}),
    ("string startswith", {"library/stdtypes.html"}),
    ("strftime format codes", {"library/datetime.html", "library/time.html"}),
    ("list comprehension", {"tutorial/datastructures.html"}),
    ("read csv file", {"library/csv.html"}),
    ("subprocess capture output", {"library/subprocess.html"}),
    ("how do I create a virtual environment", {"library/venv.html", "tutorial/venv.html"}),
    ("how to delete a directory and everything in it", {"library/shutil.html"}),
    ("why are floats not exact?", {"tutorial/floatingpoint.html", "faq/design.html"}),
    ("defualtdict", {"library/collections.html"}),
    ("argprase subcommands", {"library/argparse.html"}),
    ("descending order sort", {"howto/sorting.html"}),
    ("3.11 new features", {"whatsnew/3.11.html"}),
    ("shuffle a list", {"library/random.html"}),
    ("sqlite query parameters", {"library/sqlite3.html"}),
    ("rotate log files", {"library/logging.handlers.html", "howto/logging-cookbook.html"}),
    ("unzip a zip file", {"library/zipfile.html"}),
    ("try except finally", {"tutorial/errors.html", "reference/compound_stmts.html"}),
]
