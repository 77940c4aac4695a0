"""What vouches for a value that an attempt supplied.

Such a value can be wrong in two ways. It may not be in the source at all, which `source` checks by
looking it up in any usual spelling. Or it may be another of the source's values, which `labels` and
a second reading guard against. `rows` weighs these facts, and `supplies` says which values need it.
"""
