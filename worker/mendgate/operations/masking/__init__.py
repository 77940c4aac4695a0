"""Hide the fields that the policy names, wherever their values stand."""

from mendgate.operations.masking.mask import Mask
from mendgate.operations.masking.spans import MASK

__all__ = ["MASK", "Mask"]
