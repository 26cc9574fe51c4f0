//! Recording, exporting and auditing runs.
