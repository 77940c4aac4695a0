"""What the audit says of failures as a whole: figures, suggestions for the policy, and datasets."""
