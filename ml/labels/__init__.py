"""Labelled pictures on disk, as labelling tools save them. docs/labels.md lists the layouts."""

from ml.labels.labelled import Labelled
from ml.labels.layout import classes_in, halves
from ml.labels.reading import labelled_in

__all__ = ["Labelled", "classes_in", "halves", "labelled_in"]
