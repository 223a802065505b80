"""Two things in telecom would make an episode depend on more than its own calls."""

import hashlib
import threading
from functools import cache
from types import SimpleNamespace
from typing import Any


@cache
def make_repeatable() -> None:
    _derive_bill_ids()
    _keep_vpn_details_apart()


def _derive_bill_ids() -> None:
    """A new bill gets a random id, which neither a journal nor upstream's evaluator could reproduce."""
    from tau2.domains.telecom import tools

    charge = tools.TelecomTools._apply_one_time_charge
    next_bill = threading.local()

    def charge_repeatably(self: Any, customer_id: str, *args: Any, **kwargs: Any) -> Any:
        next_bill.hex = hashlib.sha256(ascii((customer_id, len(self.db.bills))).encode()).hexdigest()
        return charge(self, customer_id, *args, **kwargs)

    tools.TelecomTools._apply_one_time_charge = charge_repeatably
    tools.uuid = SimpleNamespace(uuid4=lambda: next_bill)


def _keep_vpn_details_apart() -> None:
    """`break_vpn` edits a class attribute, so upstream leaves every later phone's VPN slow as well."""
    from tau2.domains.telecom.user_tools import TelecomUserTools

    initialise = TelecomUserTools.__init__

    def initialise_apart(self: Any, db: Any) -> None:
        initialise(self, db)
        self.default_vpn_details = TelecomUserTools.default_vpn_details.model_copy()

    TelecomUserTools.__init__ = initialise_apart
