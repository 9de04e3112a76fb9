"""Shared isolation: the candidate runs in the test runner's guest, under restrictions."""
