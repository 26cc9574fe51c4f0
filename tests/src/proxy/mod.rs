//! A loopback proxy that plays the faults of real RPCs.
