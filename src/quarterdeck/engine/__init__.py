"""The scheduler, the package loop, approvals, the ledger and landing."""
