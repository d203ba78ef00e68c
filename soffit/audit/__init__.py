"""What fills the audit trail, and its page and API. `assets.audit` keeps it."""
