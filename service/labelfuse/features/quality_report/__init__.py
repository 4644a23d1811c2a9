"""A release's quality report: one HTML page that can be sent to the customer."""
