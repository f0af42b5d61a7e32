//! This module is empty. See `frontends::compat::android`.
