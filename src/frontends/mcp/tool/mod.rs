//! What a tool is, and what it is given when it is called.

mod agent;
pub mod arguments;
mod context;
mod definition;

pub use agent::AgentState;
pub use context::{CallConfig, Context, LogLevel, SetupOffer, max_wait_of};
pub use definition::{
    NonEmpty, Tool, ToolEntry, ToolResult, Within, invalid_arguments, json_text, structured, text, warn,
};
