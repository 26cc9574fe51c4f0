//! Destroying, copying and checking what is stored.
