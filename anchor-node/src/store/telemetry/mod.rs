//! Events in the order of storing.
