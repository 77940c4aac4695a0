"""What vouches for a value that an attempt supplied.

`supplies` says which values need evidence, and `rows` is the table that weighs them. Its `facts`
come from three places: the answers that came `earlier`, the second reading, and the `source`. There
a value is looked up in any spelling, and its `labels`, `surroundings` and `clauses` are read.
"""
