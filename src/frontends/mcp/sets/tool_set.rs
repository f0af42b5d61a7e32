//! Describes a set of tools, and combines several sets into one server.

use serde_json::Value;

use crate::client::Presence;
use crate::frontends::mcp::tool::ToolEntry;

pub struct ToolSet {
    /// The server reports this name if no other set on offer has one.
    pub server_name: Option<&'static str>,
    pub instructions: Option<&'static str>,
    pub tools: &'static [ToolEntry],
    /// This is `Reading` if the set has a tool that reads the inbox.
    pub presence: Presence,
    /// Whether a result may gain a `warning` about unknown arguments. If not, the warning goes to stderr.
    pub warns_in_results: bool,
    pub sends_log_messages: bool,
    /// Returns an event that the HTTP+SSE transport should send after this JSON-RPC message.
    pub extra_sse_event: fn(&Value) -> Option<SseEvent>,
}

pub struct SseEvent {
    pub name: &'static str,
    pub data: String,
}

impl ToolSet {
    pub const EMPTY: Self = Self {
        server_name: None,
        instructions: None,
        tools: &[],
        presence: Presence::Waiting,
        warns_in_results: false,
        sends_log_messages: false,
        extra_sse_event: |_| None,
    };
}

/// The sets that one server offers.
pub struct ToolSets(pub Vec<&'static ToolSet>);

impl ToolSets {
    /// If two sets have a tool of the same name, the later set's version takes the earlier one's place.
    pub fn tools(&self) -> Vec<ToolEntry> {
        let mut tools: Vec<ToolEntry> = Vec::new();
        for &tool in self.0.iter().flat_map(|set| set.tools) {
            match tools.iter_mut().find(|earlier| earlier.name == tool.name) {
                Some(earlier) => *earlier = tool,
                None => tools.push(tool),
            }
        }
        tools
    }

    pub fn server_name(&self) -> &'static str {
        let names: Vec<_> = self.0.iter().filter_map(|set| set.server_name).collect();
        if let [only] = names[..] { only } else { "farhail" }
    }

    pub fn instructions(&self) -> Option<String> {
        let parts: Vec<_> = self.0.iter().filter_map(|set| set.instructions).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    /// The hub uses this to avoid routing text to an agent that has no tool to read it.
    pub fn presence(&self) -> Presence {
        let can_read = self.0.iter().any(|set| set.presence == Presence::Reading);
        if can_read { Presence::Reading } else { Presence::Waiting }
    }

    pub fn warns_in_results_of(&self, tool: &str) -> bool {
        self.0.iter().any(|set| set.warns_in_results && set.tools.iter().any(|own| own.name == tool))
    }

    pub fn sends_log_messages(&self) -> bool {
        self.0.iter().any(|set| set.sends_log_messages)
    }

    pub fn extra_sse_events(&self, message: &Value) -> impl Iterator<Item = SseEvent> {
        self.0.iter().filter_map(move |set| (set.extra_sse_event)(message))
    }
}
