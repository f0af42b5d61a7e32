//! All that the person sends reaches its agent, whole, and holds up nothing else.

mod parts;
mod repeats;
mod slow;
mod trouble;
