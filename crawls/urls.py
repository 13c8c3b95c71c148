from django.urls import path

from crawls.views import changes, crawls, records, reports, rules, site_files

urlpatterns = [
    path("sites/", crawls.site_list, name="sites"),
    path("sites/<int:pk>/", crawls.crawl_list, name="site"),
    path("sites/<int:pk>/options/", crawls.new_crawl, name="site-options"),
    path("sites/<int:pk>/crawl/", crawls.crawl_site, name="crawl-site"),
    path("sites/<int:pk>/rules/", rules.editor, name="rules"),
    path("sites/<int:pk>/site.toml", rules.download, name="site-file"),
    path("sites/upload/", site_files.upload, name="upload-site"),
    path("sites/<int:pk>/records/", records.table, name="records"),
    path("records/<int:pk>/", records.record, name="record"),
    path("sites/<int:pk>/fetch/", crawls.fetch_now, name="fetch-now"),
    path("sites/<int:pk>/held/", changes.settle, name="settle"),
    path("sites/<int:pk>/report/", reports.report_page, name="report"),
    path("changes/<int:pk>/", changes.change_page, name="change"),
    path("record-changes/<int:pk>/restore/", changes.restore_record, name="restore-record"),
    path("crawls/<int:pk>/changes/", changes.of_crawl, name="changes"),
    path("crawls/", crawls.crawl_list, name="crawls"),
    path("crawls/new/", crawls.new_crawl, name="new-crawl"),
    path("crawls/<int:pk>/", crawls.crawl_page, name="crawl"),
    path("crawls/<int:pk>/visits/", crawls.visits, name="visits"),
    path("crawls/<int:pk>/<slug:action>/", crawls.steer, name="steer"),
]
