"""Run `mendgate` in a test."""

from tools.harness.commands import MENDGATE, eventually, json_lines, mendgate
