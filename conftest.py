"""Gives every Python test the sandbox of tests/fixtures/machine.py."""

pytest_plugins = ["machine"]
