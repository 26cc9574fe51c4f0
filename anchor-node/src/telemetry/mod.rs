//! OpenTelemetry in, and other systems' formats out.
