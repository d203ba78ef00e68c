from django.apps import AppConfig
from django.db.models import signals


class InspectionConfig(AppConfig):
    name = "inspection"

    def ready(self) -> None:
        from inspection.rating import upkeep  # It imports models, which are ready only now.

        signals.post_save.connect(upkeep.after_element_change, "assets.Element")
        signals.post_delete.connect(upkeep.after_element_change, "assets.Element")
        signals.post_save.connect(upkeep.after_structure_change, "assets.Structure")
        signals.post_migrate.connect(upkeep.after_migrating, self)
