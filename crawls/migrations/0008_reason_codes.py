from django.db import migrations

import crawls.models.reason_codes


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0007_waiting_changes"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="reason_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="reason"),
        ),
        migrations.AddField(
            model_name="crawl",
            name="held_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="held"),
        ),
        migrations.AddField(
            model_name="crawl",
            name="message_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="message"),
        ),
        migrations.AddField(
            model_name="lane",
            name="note_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="note"),
        ),
        migrations.AddField(
            model_name="record",
            name="problems_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="problems"),
        ),
        migrations.AddField(
            model_name="recordchange",
            name="reason_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="reason"),
        ),
        migrations.AddField(
            model_name="visit",
            name="reason_code",
            field=crawls.models.reason_codes.ReasonCodeField(of="reason"),
        ),
    ]
