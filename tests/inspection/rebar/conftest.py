import pytest
from django.core.files.base import ContentFile

from assets.models import Element
from inspection.models import State
from inspection.rebar import tasks
from inspection.rebar.models import Picture
from tests.inspection.rebar.ends import MM_PER_PX, photo_of


class Lab:
    """An inspector with a 16 mm specimen, working through the API."""

    def __init__(self, cast, client):
        self.client, self.element = client, Element.objects.create(structure=cast.structure, name="Pier 2")
        fields = {
            "element": self.element.pk,
            "name": "S1",
            "size": "16",
            "grade": "B500B",
            "taken_on": "2026-05-04",
        }
        self.pk = self.send("post", "specimens/", fields)["id"]

    def send(self, method, route, body=None, status=None):
        answer = getattr(self.client, method)(f"/api/v1/rebar-{route}", body, format="json")
        assert answer.status_code == status if status else answer.status_code < 300, answer.data
        return answer.data

    def upload(self, content, name="end.jpg", **fields):
        answer = self.client.post(
            "/api/v1/rebar-pictures/", {"specimen": self.pk, "file": ContentFile(content, name), **fields}
        )
        self.work()
        return answer

    def work(self):
        for pk in Picture.objects.filter(state=State.QUEUED).values_list("pk", flat=True):
            tasks.find_ends(pk)

    def cut(self, area_mm2, name=None, **fields):
        """Uploads a photo with its scale, and gives its section."""
        picture = self.upload(
            photo_of(area_mm2), name or f"{area_mm2}.jpg", mm_per_px=MM_PER_PX, **fields
        ).data
        (section,) = self.send("get", f"sections/?picture={picture['id']}")["results"]
        return section

    def change(self, status=None, **fields):
        return self.send("patch", f"specimens/{self.pk}/", fields, status)

    @property
    def result(self):
        return self.send("get", f"specimens/{self.pk}/")["result"]

    @property
    def sections(self):
        return sorted(
            self.send("get", f"sections/?specimen={self.pk}")["results"], key=lambda each: each["number"]
        )

    @property
    def page(self):
        return self.client.get(f"/specimens/{self.pk}/").text

    def export(self, ending):
        return self.client.get(f"/api/v1/rebar-specimens/{self.pk}/sections.{ending}").getvalue()


@pytest.fixture
def lab(cast, inspector):
    return Lab(cast, inspector)
