//! Groups tools into the sets that `--tools` chooses from, and defines farhail's own set.

mod core_tools;
pub mod results;
mod speech;
mod tool_set;

pub use core_tools::CORE;
pub use speech::TtsSay;
pub use tool_set::{SseEvent, ToolSet, ToolSets};
