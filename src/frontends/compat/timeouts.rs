//! Wording that the `ntfy` and `ping-a-human` tools share.

use crate::domain::delivery::DeliveryStatus;
use crate::protocol::{Advised, Report};

/// Returns sentences to append to a timeout when its cause may be a failed delivery rather than the person's
/// silence.
pub fn undelivered(advised: &Advised<Report>) -> String {
    let never = match &advised.reply.delivery {
        DeliveryStatus::Delivered { .. } => None,
        DeliveryStatus::Queued { reason } | DeliveryStatus::Refused { reason } => {
            Some(format!("It was never delivered. {reason}"))
        }
    };
    never.iter().chain(&advised.advice.warnings).map(|sentence| format!(" {sentence}")).collect()
}
