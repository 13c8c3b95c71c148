import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import crawls.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0004_unique_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="RecordChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("changed", "Changed"), ("removed", "Removed"), ("new", "New")], max_length=10
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("held", "Held"),
                            ("approved", "Approved"),
                            ("applied", "Applied"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("group", models.BigIntegerField(default=0)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("record_id", models.BigIntegerField()),
                ("record_kind", models.CharField(max_length=50)),
                ("key", models.BigIntegerField()),
                ("page_key", models.BigIntegerField()),
                ("page_digest", models.BigIntegerField()),
                ("url", models.TextField()),
                ("title", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("content", models.BinaryField(default=b"")),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="record",
            name="one_record",
        ),
        migrations.AddField(
            model_name="change",
            name="canonical_digest",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="change",
            name="digest",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="change",
            name="digest_before",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="change",
            name="gain",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="change",
            name="is_rewrite",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="change",
            name="likeness",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="crawl",
            name="decided_seq",
            field=models.BigIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="crawl",
            name="retried_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="change",
            name="kind",
            field=models.CharField(
                choices=[("changed", "Changed"), ("removed", "Removed"), ("new", "New")], max_length=10
            ),
        ),
        migrations.AlterField(
            model_name="record",
            name="history",
            field=crawls.models.fields.ExactJSONField(default=list, verbose_name="earlier values"),
        ),
        migrations.AlterField(
            model_name="record",
            name="values",
            field=crawls.models.fields.ExactJSONField(default=dict, verbose_name="values"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["crawl", "state", "digest"], name="changes_by_digest"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["crawl", "state", "canonical_digest"], name="changes_by_canonical"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["crawl", "state", "key"], name="changes_staged_by_a_crawl"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["site", "state", "key"], name="changes_staged_for_a_page"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["site", "id"], name="records_in_order"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["site", "key"], name="records_by_key"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["site", "page_key"], name="records_by_page"),
        ),
        migrations.AddField(
            model_name="recordchange",
            name="crawl",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="record_changes",
                to="crawls.crawl",
            ),
        ),
        migrations.AddField(
            model_name="recordchange",
            name="site",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="record_changes",
                to="crawls.site",
            ),
        ),
        migrations.AddIndex(
            model_name="recordchange",
            index=models.Index(fields=["site", "state", "key", "kind"], name="record_changes_by_key"),
        ),
        migrations.AddIndex(
            model_name="recordchange",
            index=models.Index(fields=["site", "state", "page_key", "kind"], name="record_changes_by_page"),
        ),
        migrations.AddIndex(
            model_name="recordchange",
            index=models.Index(fields=["site", "state", "page_digest"], name="record_changes_by_digest"),
        ),
        migrations.AddIndex(
            model_name="recordchange",
            index=models.Index(fields=["site", "state", "record_id", "kind"], name="record_changes_by_record"),
        ),
        migrations.AddIndex(
            model_name="recordchange",
            index=models.Index(fields=["site", "state", "kind"], name="record_changes_to_apply"),
        ),
        migrations.AddIndex(
            model_name="recordchange",
            index=models.Index(fields=["state", "at"], name="record_changes_by_age"),
        ),
    ]
