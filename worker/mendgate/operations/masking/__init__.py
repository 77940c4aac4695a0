"""What people may see of a record whose policy names fields to mask."""

from mendgate.operations.masking.mask import WITHHELD, Mask
from mendgate.operations.masking.texts import MASK

__all__ = ["MASK", "WITHHELD", "Mask"]
