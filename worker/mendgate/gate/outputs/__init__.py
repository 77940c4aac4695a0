"""The gate for model outputs."""
