from assets.access import Role
from assets.models import Membership


def save_member(cast, as_user, **fields):
    return as_user(cast.admin).post(cast.portfolio.get_absolute_url(), fields)


def test_a_new_member_joins_by_a_link_that_works_once(cast, as_user):
    link = save_member(cast, as_user, username="noor", role=Role.VIEWER).context["invitation"]
    noor = as_user(None)
    password = dict.fromkeys(("new_password1", "new_password2"), "bearing-shelf-7")
    noor.post(noor.get(link).url, password)
    assert noor.get(cast.structure.get_absolute_url()).status_code == 200
    assert not as_user(None).get(link).context["validlink"]


def test_adding_an_existing_account_gives_no_way_into_it(cast, as_user):
    assert save_member(cast, as_user, username="Outsider", role=Role.VIEWER).status_code == 302
    assert Membership.objects.get(portfolio=cast.portfolio, user=cast.outsider).role == Role.VIEWER


def test_a_removed_member_loses_access_at_once(cast, as_user, inspector):
    save_member(cast, as_user, username="inspector", role="")
    assert inspector.get(cast.structure.get_absolute_url()).status_code == 404
