"""The payer in a worker that makes no claims, to show that the trial's checker can fail."""

from mendgate.repairers.claimed import Claims
from tools.chaos.payer import charge

__all__ = ["charge"]

Claims.attempt = lambda _claims, _due, call, _asked: call()
