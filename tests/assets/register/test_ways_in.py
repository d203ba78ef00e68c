import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from assets.access import Role
from assets.extras import extras_of, set_extras
from assets.models import Membership, RegisterUpload, Structure

CONTENT = b"Key,name,lat,lon\nN-1,<b>New</b>,53,-1\nN-2,Bad,north,-1\n"
API = "/api/v1/structures/import/"


def file():
    return SimpleUploadedFile("register.csv", CONTENT)


@pytest.fixture
def preview(cast, as_user):
    return as_user(cast.engineer).post(reverse("import-structures"), {"file": file()}).url


def test_a_preview_writes_nothing_and_confirming_imports_what_it_showed(cast, as_user, preview, settings):
    engineer, query = as_user(cast.engineer), "?column_reference=Key"
    assert "<b>New" not in engineer.get(preview + query).text
    assert b"3,N-2,'north' is not a latitude." in engineer.get(f"{preview}rejected.csv{query}").getvalue()
    assert Structure.objects.count() == 1
    assert engineer.post(preview + query).url == f"/?portfolio={cast.portfolio.pk}"
    assert Structure.objects.get(reference="N-1").name == "<b>New</b>"
    assert not RegisterUpload.objects.exists()
    assert list((settings.MEDIA_ROOT / "registers").iterdir()) == []


@pytest.mark.parametrize(("who", "status"), [("viewer", 403), ("inspector", 403), ("outsider", 404)])
def test_importing_needs_the_engineer_role(cast, as_user, preview, who, status):
    client = as_user(getattr(cast, who))
    for response in (client.get(preview), client.post(preview), client.get(f"{preview}rejected.csv")):
        assert response.status_code == status
    for url in (reverse("import-structures"), API):
        refused = client.post(url, {"file": file(), "portfolio": cast.portfolio.pk})
        if who != "outsider":
            assert refused.status_code == 403
    assert Structure.objects.filter(portfolio=cast.portfolio).count() == 1
    assert RegisterUpload.objects.filter(portfolio=cast.portfolio).count() == 1


def test_nothing_is_open_without_signing_in(cast, as_user, preview):
    pages = [preview, f"{preview}rejected.csv", reverse("import-structures"), reverse("export-structures")]
    for url in [*pages, reverse("edit-extra-columns", args=[cast.structure.pk])]:
        assert as_user(None).get(url).url.startswith(reverse("sign-in"))
    assert as_user(None).post(API).status_code == 401
    assert as_user(None).get(reverse("api-export-structures")).status_code == 401


def test_the_api_imports_and_never_guesses_a_portfolio(cast, as_user):
    engineer = as_user(cast.engineer)
    answer = engineer.post(API, {"file": file(), "columns": '{"reference": "Key"}'}).json()
    assert (answer["created"], answer["rejections"][0]["line"]) == (1, 3)
    assert Structure.objects.filter(reference="N-1").exists()
    assert engineer.post(API, {"file": file(), "crs": "moon"}).json().keys() == {"crs"}
    Membership.objects.create(user=cast.engineer, portfolio=cast.other_portfolio, role=Role.ENGINEER)
    assert engineer.post(API, {"file": file()}).json().keys() == {"portfolio"}


@pytest.mark.parametrize("route", ["export-structures", "api-export-structures"])
def test_an_export_holds_what_the_user_sees_and_filters(cast, as_user, route):
    def references(user, **query):
        features = json.loads(as_user(user).get(reverse(route), query).getvalue())["features"]
        return [feature["properties"]["reference"] for feature in features]

    assert references(cast.viewer) == ["B-1"]
    assert references(cast.viewer, kind="road") == references(cast.outsider) == []
    assert b"B-1,Mill Lane" in as_user(cast.viewer).get(reverse(route), {"format": "csv"}).getvalue()
    assert as_user(cast.viewer).get(reverse(route), {"format": "doc"}).status_code == 400


def test_editing_extra_columns_undoes_no_other_edit(cast, as_user, inspector):
    url = reverse("edit-extra-columns", args=[cast.structure.pk])
    set_extras(cast.structure, {"Owner": "County", "Note": "Dry"})
    owner, note, *_ = inspector.get(url).context["form"]
    set_extras(cast.structure, {"Note": "Wet"})
    form = {
        owner.name: "Rail",
        owner.html_initial_name: "County",
        note.name: "Dry",
        note.html_initial_name: "Dry",
    }
    form |= {"new_name": "Span", "new_value": "007"}
    assert [as_user(user).post(url, form).status_code for user in (cast.viewer, cast.outsider)] == [403, 404]
    inspector.post(url, form)
    assert list(extras_of(cast.structure).items()) == [("Owner", "Rail"), ("Note", "Wet"), ("Span", "007")]


def test_the_commands_on_a_new_installation(site, tmp_path):
    (path := tmp_path / "register.csv").write_bytes(CONTENT)
    result = site.run("import-structures", path, "--column", "reference=key")
    assert json.loads(result.stdout) == {"created": 1, "updated": 0, "unchanged": 0, "rejected": 1}
    assert result.returncode == 1
    assert "line 3 ('N-2')" in result.stderr
    (feature,) = json.loads(site.run("export-structures").stdout)["features"]
    assert (feature["properties"]["reference"], feature["geometry"]["coordinates"]) == ("N-1", [-1, 53])
    path.write_text("id,posting\nN-1,closed\n")
    assert "posting from '' to 'closed'" in site.run("import-structures", path, "--dry-run").stderr


def test_the_preview_and_the_api_show_what_would_change(cast, as_user):
    def closing():
        return SimpleUploadedFile("register.csv", b"id,posting\nB-1,closed\n")

    engineer = as_user(cast.engineer)
    page = engineer.post(reverse("import-structures"), {"file": closing()}, follow=True)
    assert "<td>posting</td><td></td><td>closed</td>" in page.text
    assert engineer.post(API, {"file": closing(), "dry_run": True}).json()["changes"] == [
        {"reference": "B-1", "name": "Mill Lane", "field": "posting", "old": "", "new": "closed"}
    ]
