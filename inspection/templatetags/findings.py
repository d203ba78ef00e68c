from django import template

from inspection import wording

register = template.Library()
register.filter(wording.sizes)
register.filter(wording.finest_crack)
register.filter(wording.not_looked_for)
