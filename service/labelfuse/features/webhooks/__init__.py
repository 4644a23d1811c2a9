"""Outgoing webhooks, which send the change feed to a project's own receivers."""
