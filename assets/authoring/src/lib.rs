//! Aligns, joins, edits, checks and publishes Enfilade's worlds.
