"""Every route of the feature, as a stranger, as a member of another portfolio, and as each role."""

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse

from assets.access import Role
from inspection.learning.models import Choice, Example, FineTuning, Reanalysis, TrainedModel
from tests.access import check_roles, is_sent_to_sign_in, route_names

VIEWER, INSPECTOR, ENGINEER, ADMIN = Role
READ = {"get": VIEWER}
# In an order in which no route has archived what a later one needs.
ROW_ROUTES = {
    "models": (["portfolio"], READ),
    "register-model": (["portfolio"], {"get": ADMIN, "post": ADMIN}),
    "choose-model": (["portfolio"], {"post": ENGINEER}),
    "fine-tune": (["portfolio"], {"post": ENGINEER}),
    "reanalyse": (["portfolio"], {"post": ENGINEER}),
    "fine-tuning": (["run"], READ),
    "fine-tuning-overlay": (["run", "photo"], READ),
    "stop-fine-tuning": (["run"], {"post": ENGINEER}),
    "api-fine-tuning-detail": (["run"], READ),
    "api-fine-tuning-stop": (["run"], {"post": ENGINEER}),
    "api-model-choice-detail": (["choice"], READ),
    "api-reanalysis-detail": (["reanalysis"], READ),
    "retry-model": (["model"], {"post": ADMIN}),
    "api-model-retry": (["model"], {"post": ADMIN}),
    "archive-model": (["spare"], {"post": ADMIN}),
    "api-model-detail": (["model"], READ | {"delete": ADMIN}),
}
# Each with the highest role that may not add to it.
LISTS = {
    "api-model-list": "engineer",
    "api-model-choice-list": "inspector",
    "api-fine-tuning-list": "inspector",
    "api-reanalysis-list": "inspector",
}


@pytest.fixture
def rows(cast, upload):
    own = {"portfolio": cast.portfolio, "finds": "cracks"}
    model, spare = (TrainedModel.objects.create(**own, version=name, state="done") for name in ("a", "b"))
    run, photo = FineTuning.objects.create(**own, steps=1), upload()
    overlay = default_storage.save("finetuning/overlay.jpg", ContentFile(b"picture"))
    Example.objects.create(run=run, photo=photo, is_kept_out=True, marks={}, overlay=overlay)
    jobs = {"run": run, "reanalysis": Reanalysis.objects.create(portfolio=cast.portfolio), "model": model}
    return jobs | {
        "portfolio": cast.portfolio,
        "photo": photo,
        "spare": spare,
        "choice": Choice.objects.create(**own),
    }


def test_no_route_is_missing_from_these_tests():
    assert route_names("inspection.learning.urls") == {*ROW_ROUTES, *LISTS}


def test_a_row_needs_membership_and_the_role(rows, cast, as_user):
    for name, (arguments, methods) in ROW_ROUTES.items():
        check_roles(reverse(name, args=[rows[each].pk for each in arguments]), methods, vars(cast), as_user)


def test_lists_hold_only_ones_own_rows_and_adding_needs_the_role(rows, cast, as_user):
    for name, role in LISTS.items():
        url, fields = reverse(name), {"portfolio": cast.portfolio.pk}
        assert is_sent_to_sign_in(as_user(None).get(url))
        assert [bool(as_user(user).get(url).data["count"]) for user in (cast.viewer, cast.outsider)] == [
            True,
            False,
        ]
        assert as_user(getattr(cast, role)).post(url, fields).status_code == 403
        assert "does not exist" in as_user(cast.outsider).post(url, fields).data["portfolio"][0]


def test_a_model_never_reaches_another_portfolio(rows, cast, as_user):
    fields = {"portfolio": cast.other_portfolio.pk, "task": "cracks", "model": rows["model"].pk}
    url = reverse("api-model-choice-list")
    assert "does not exist" in as_user(cast.outsider).post(url, fields).data["model"][0]
    page = as_user(cast.outsider).post(
        reverse("choose-model", args=[cast.other_portfolio.pk]), fields, follow=True
    )
    assert "not in the list" in page.text
    cast.other_portfolio.membership_set.create(user=cast.admin, role=ADMIN)
    assert "not registered in Railway" in as_user(cast.admin).post(url, fields).data["detail"]
    assert not Choice.objects.filter(portfolio=cast.other_portfolio).exists()
