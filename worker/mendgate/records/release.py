"""The release of mendgate, which audit entries and spans name."""

RELEASE = "0.1.0"
