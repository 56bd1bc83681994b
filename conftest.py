"""Gives every Python test the fixtures of tests/fixtures."""

pytest_plugins = ["machine", "science_package"]
