from django import template

from inspection.worklist.amounts import money

register = template.Library()
register.filter(money)
