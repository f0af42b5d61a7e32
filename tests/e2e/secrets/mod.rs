//! Secrets are masked on every way out, and nothing else is hidden.
