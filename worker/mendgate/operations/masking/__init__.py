"""What people may see of a record whose policy names fields to mask.

    mask = Mask(terms.mask)
    mask.learn_record(result)    # The values of the masked fields
    mask.record(result)          # Those hidden wherever they stand, and free text withheld

No search finds every spelling of a value, so free text is withheld whole. Only a mask made with
`revealed=True` shows it, and `Queues.reveal` must first record who asked.
"""

from mendgate.operations.masking.mask import WITHHELD, Mask
from mendgate.operations.masking.spans import MASK

__all__ = ["MASK", "WITHHELD", "Mask"]
