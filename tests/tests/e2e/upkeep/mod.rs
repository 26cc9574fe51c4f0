//! Keys, forgetting, backups and checks.
