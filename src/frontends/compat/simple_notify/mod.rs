//! Stands in for simple-notify-mcp.

mod self_test;
mod setup_tools;
mod speech;
mod status;
mod telegram;

use crate::client::Presence;
use crate::frontends::mcp::sets::ToolSet;
use crate::frontends::mcp::tool::ToolEntry;

pub use self_test::TelegramSamples;

pub const SET: ToolSet = ToolSet {
    server_name: Some("simple_notify"),
    tools: &[
        ToolEntry::of::<status::Status>(),
        ToolEntry::of::<speech::Say>(),
        ToolEntry::of::<telegram::Notify>(),
        ToolEntry::of::<telegram::SendPhoto>(),
        ToolEntry::of::<telegram::ReadIncoming>(),
        ToolEntry::of::<telegram::ReadMedia>(),
    ],
    presence: Presence::Reading,
    ..ToolSet::EMPTY
};

/// `--enable-setup-web` adds these tools to any other set.
pub const SETUP_SET: ToolSet = ToolSet {
    tools: &[
        ToolEntry::of::<status::Status>(),
        ToolEntry::of::<setup_tools::Start>(),
        ToolEntry::of::<setup_tools::Stop>(),
    ],
    ..ToolSet::EMPTY
};
