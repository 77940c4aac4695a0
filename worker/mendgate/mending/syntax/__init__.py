"""Read an answer into a tree, whatever its punctuation."""
