"""LEAP: an image and an instruction become a blueprint of plain-language steps."""
