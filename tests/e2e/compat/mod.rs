//! The four servers that farhail replaces.

mod android;
pub mod sets;
