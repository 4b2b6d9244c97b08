"""Who may do what: users, their tokens, the archive as each sees it, and the audit log."""
