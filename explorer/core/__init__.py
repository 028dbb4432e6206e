"""Value types, protocols, options and the user-facing error."""
