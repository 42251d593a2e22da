"""Labelled spans over audio of any length."""
