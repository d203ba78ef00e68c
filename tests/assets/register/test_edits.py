"""Edits made between two imports, and what an import says that it changes."""

from assets.extras import extras_of, set_extras
from assets.importing import changes
from assets.models import Structure
from tests.assets.register.files import exported

CONTENT = "id,name,lat,lon,scour,posting,interval,Note\nA,Mill,51.5,-1.2,stable,open,24,Dry\n"
EDITS = {"name": "Weir", "latitude": 51.6, "scour": "critical", "posting": "closed", "interval_months": 6}


def test_importing_again_undoes_no_edit(bring, stored, portfolio):
    bring(CONTENT)
    earlier_export = exported(portfolio)
    Structure.objects.all().change(**EDITS)
    set_extras(structure := Structure.objects.get(), {"Note": "Wet"})
    for content in (CONTENT, earlier_export, exported(portfolio), CONTENT):
        assert bring(content).unchanged == 1
    assert stored(*EDITS) == [tuple(EDITS.values())]
    assert extras_of(structure) == {"Note": "Wet"}

    bring(CONTENT.replace("24,Dry", "12,Flooded"))
    assert stored("interval_months", "scour") == [(12, "critical")]
    assert extras_of(structure) == {"Note": "Flooded"}


def test_importing_again_undoes_no_edit_made_in_an_export(bring, stored, portfolio):
    bring(CONTENT)
    assert bring(exported(portfolio).replace(b"open", b"closed").replace(b"Dry", b"Wet")).updated == 1
    assert bring(CONTENT).unchanged == 1
    assert (stored("posting"), extras_of(Structure.objects.get())) == (["closed"], {"Note": "Wet"})
    bring(exported(portfolio).replace(b"closed", b"open").replace(b"Wet", b"Dry"))
    assert (stored("posting"), extras_of(Structure.objects.get())) == (["open"], {"Note": "Dry"})


def test_a_worse_value_that_an_edit_keeps_out_is_named(bring):
    bring(content := CONTENT.replace("stable", "critical"))
    Structure.objects.all().change(scour="stable")
    assert bring(content).withheld == [("A", "Mill", "scour", "stable", "critical")]


def test_the_worst_changes_come_first(bring, monkeypatch):
    header = "id,aadt,condition,Note\n"
    bring(header + "A,1,good,x\nB,1,poor,x\nC,1,good,x\nD,1,good,x\n")
    content = header + "A,2,good,y\nB,1,good,x\nC,1,fair,x\nD,1,poor,x\nE,1,poor,x\n"
    listed = [(each.reference, *each[2:]) for each in bring(content, dry_run=True).changes]
    assert listed[:4] == [
        ("D", "condition", "good", "poor"),
        ("C", "condition", "good", "fair"),
        ("B", "condition", "poor", "good"),
        ("A", "traffic", "1", "2"),
    ]
    assert listed[-1] == ("A", "Note", "x", "y")
    monkeypatch.setattr(changes, "MOST_CHANGES", 2)
    assert [each.reference for each in bring(content).changes] == ["D", "C"]
