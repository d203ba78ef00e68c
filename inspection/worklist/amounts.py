"""Money and ordered quantities, as people type and read them."""

import re
from decimal import Decimal
from typing import Any

from assets.numbers import parse_quantity

# Grouped in a way that leaves no doubt: by spaces, more than once, or before the other mark.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")


def parse_amount(typed: Any, *, is_sum: bool = False) -> Decimal:
    """A sum of money has no thousandths, so 500,000 is not in doubt as it would be for a rate."""
    if isinstance(typed, str):
        typed = typed.strip().strip("$€£¥").strip()
        if (parts := _GROUPED.fullmatch(typed)) and (is_sum or parts[1] not in ",." or parts[2] or parts[3]):
            return Decimal(typed.replace(parts[1], "").replace(",", "."))
    return Decimal(f"{parse_quantity(typed):.4f}".rstrip("0"))


def money(amount: Decimal | None, currency: str) -> str:
    if amount is None:
        return ""
    number = f"{amount:,.2f}".removesuffix(".00")
    return f"{currency}\N{NO-BREAK SPACE}{number}" if currency[-1:].isalpha() else currency + number
