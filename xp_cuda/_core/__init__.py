"""Arrays, layouts and deferred expressions: everything that both devices share."""
