//! Keys, forgetting, backups and checking the store.
