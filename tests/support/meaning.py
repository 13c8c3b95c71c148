"""Embedding inside the test's own process."""

from io import StringIO

from django.core.management import call_command

PAGES = {
    "canteen": "食堂每天供应早餐、午餐和晚餐，可以刷校园卡。",
    "clinic": "The campus clinic treats students who are ill. A physician is on duty all night.",
    "parking": "Staff may leave their vehicles in the underground garage.",
    "tuition": "Tuition must be paid by bank transfer before the term begins.",
}


def embed():
    """Returns what the command says."""
    said = StringIO()
    call_command("embed", stdout=said)
    return said.getvalue()
