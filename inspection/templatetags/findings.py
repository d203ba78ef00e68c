from django import template

from assets.units import show, show_exactly
from inspection import wording
from inspection.models import Calibration
from inspection.rating.quantities import Row
from inspection.rating.wording import state_of
from inspection.summary import Summary

register = template.Library()
register.filter(wording.not_looked_for)

# Each of these takes the portfolio's units.
register.filter(wording.sizes)
register.filter(wording.finest_crack)
register.filter(state_of)
register.filter("as_read", lambda mm, units: show_exactly(mm, "mm", units))
register.filter("millimetres", lambda mm, units: show(mm, "mm", units, 2))
register.filter(Calibration.per_pixel)
register.filter(Row.in_words)
register.filter("describe_scale", Calibration.describe)
register.filter("describe_summary", Summary.describe)
