"""The release of mendgate. The wheel takes it from here, and `make generate` the image's tag."""

RELEASE = "0.2.0"
