//! Deploying, anchoring and serving.
