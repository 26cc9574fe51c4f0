//! What a mirror and an archive keep.
