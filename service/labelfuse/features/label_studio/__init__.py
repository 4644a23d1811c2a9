"""Mirroring a Label Studio project from its webhooks and exports."""
