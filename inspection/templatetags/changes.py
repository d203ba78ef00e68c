from django import template

from inspection.tracking import wording

register = template.Library()
register.filter("status_words", wording.label)
register.filter(wording.tone)

# Each of these takes the portfolio's units.
register.filter("describe_change", wording.describe)
register.filter(wording.weather)
