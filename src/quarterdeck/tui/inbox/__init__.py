"""Alerts, the rules and the audit trail on the screen."""
