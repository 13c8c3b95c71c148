"""The columns for pages' articles. They start empty, and `crawls.articles.refreshing` fills them in the background.

Django would copy the table of pages, which is nearly all of the database, once for each column.
"""

from typing import Any

from django.db import migrations, models

# Each with its value in the rows that exist, in SQL.
COLUMNS: dict[str, tuple[Any, str]] = {
    "headline": (models.TextField(blank=True, verbose_name="headline"), "('')"),
    "listing": (models.BooleanField(default=False, verbose_name="listing"), "0"),
    "parent_key": (models.BigIntegerField(editable=False, null=True), "NULL"),
    "article_digest": (models.BigIntegerField(default=0, editable=False), "0"),
    "article_recipe": (models.BigIntegerField(default=0, editable=False), "0"),
    "template_digest": (models.BigIntegerField(default=0, editable=False), "0"),
    "attachments": (models.JSONField(default=list, verbose_name="attachments"), "('[]')"),
    "sections": (models.JSONField(default=list, verbose_name="sections"), "('[]')"),
    "run_together": (models.TextField(blank=True, editable=False), "('')"),
    "article": (models.TextField(blank=True, verbose_name="article"), "('')"),
}


def add_columns(apps: Any, editor: Any) -> None:
    steps = []
    for name, (field, value) in COLUMNS.items():
        may_be_null = "NULL" if field.null else "NOT NULL"
        kind = field.db_type(editor.connection)
        steps.append(f"ADD COLUMN {editor.quote_name(name)} {kind} {may_be_null} DEFAULT {value}")
    alter_pages(editor, steps)


def drop_columns(apps: Any, editor: Any) -> None:
    alter_pages(editor, [f"DROP COLUMN {editor.quote_name(name)}" for name in COLUMNS])


def alter_pages(editor: Any, steps: list[str]) -> None:
    """SQLite takes only one step at a time, but it copies nothing for it."""
    for statement in steps if editor.connection.vendor == "sqlite" else [", ".join(steps)]:
        editor.execute(f"ALTER TABLE crawls_page {statement}")


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0010_templates"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunPython(add_columns, drop_columns)],
            state_operations=[migrations.AddField("page", name, field) for name, (field, _value) in COLUMNS.items()],
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["site", "article_recipe"], name="pages_by_recipe"),
        ),
    ]
