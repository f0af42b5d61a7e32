//! What the hub does for the person's calls.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use super::calls::{Serve, channel_status};
use super::{Hub, listener};
use crate::api::*;
use crate::channels::{Inbound, desktop};
use crate::clock;
use crate::core::button::Press;
use crate::core::message::DESKTOP;
use crate::core::question::Mode;
use crate::shell;
use crate::switchboard::{Heard, Result, Topic};
use crate::text::markdown;

/// Changes come in bursts, and the agent that waits on one goes before the page that shows it.
const SETTLE: Duration = Duration::from_millis(50);
const PAGE_HISTORY: u32 = 50;

impl Serve for List {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Vec<OpenQuestion>> {
        hub.turn(|turn| turn.list())
    }
}

impl Serve for Respond {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Responded> {
        hub.turn(|turn| turn.respond(self))
    }
}

impl Serve for History {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Vec<Event>> {
        hub.turn(|turn| turn.history(self.limit))
    }
}

impl Serve for Status {
    async fn serve(self, hub: &Arc<Hub>) -> Result<HubStatus> {
        hub.refresh()?;
        let (lines, mut warnings) = {
            let lines = hub.lines.lock();
            (lines.all(), lines.warnings())
        };
        let phones = lines.iter().filter(|line| line.id.is_phone());
        let channels = phones.map(|line| channel_status(hub, line)).collect::<Result<_>>()?;
        let (agents, open_questions) =
            hub.turn(|turn| Ok((turn.store().running_names()?, turn.store().count_open_questions()?)))?;
        warnings.extend(hub.turn(|turn| turn.pause_warning(None))?);
        Ok(HubStatus {
            pid: std::process::id(),
            version: VERSION.into(),
            started_at: hub.started_at,
            agents,
            open_questions,
            away: hub.home.is_away(),
            channels,
            warnings,
        })
    }
}

impl Serve for Stop {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Done> {
        hub.stopping.cancel();
        Ok(Done {})
    }
}

impl Serve for Revoked {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Done> {
        hub.turn(|turn| {
            turn.store().fronts_of_token(&self.token)?.iter().try_for_each(|front| turn.leave(front))
        })?;
        Ok(Done {})
    }
}

impl Serve for Tell {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Done> {
        hub.turn(|turn| turn.write_to(self)).map(|()| Done {})
    }
}

impl Serve for Survey {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Overview> {
        let watching = hub.watch(vec![Topic::Anything], Some(clock::now() + self.hold()), |_, is_last| {
            Ok(if is_last || self.seen != Some(hub.signals.revision()) { Break(()) } else { Continue(None) })
        });
        watching.await?;
        clock::sleep(self.seen.map_or(Duration::ZERO, |_| SETTLE)).await;
        hub.refresh()?;
        let lines = hub.lines.lock().all();
        let channels =
            lines.iter().filter(|line| line.id.is_phone()).map(|line| line.id.service().to_owned()).collect();
        let styled = |question: OpenQuestion| {
            let runs = match question.mode {
                Mode::Approval => markdown::approval_runs(&question.question, shell::starts_like_command),
                Mode::Single | Mode::Multiple => markdown::runs(&question.question),
            };
            Styled { runs, item: question }
        };
        let styled_event = |event: Event| Styled { runs: markdown::runs(&event.text), item: event };
        hub.turn(|turn| {
            Ok(Overview {
                revision: hub.signals.revision(),
                questions: turn.list()?.into_iter().map(styled).collect(),
                agents: turn.store().readers_since(turn.now())?.into_iter().map(|(agent, _)| agent).collect(),
                history: turn.history(PAGE_HISTORY)?.into_iter().map(styled_event).collect(),
                channels,
            })
        })
    }
}

impl Serve for Pressed {
    async fn serve(self, hub: &Arc<Hub>) -> Result<Done> {
        let (place, press) = (
            desktop::place(),
            Press::parse(&self.data)
                .ok_or_else(|| ErrorCode::Invalid.because("That is no button's data."))?,
        );
        let inbound = Inbound::local_press(place.chat.clone(), DESKTOP, press);
        let receipt = listener::Receipt { now: clock::now(), latest: clock::now() };
        let heard = Heard::whole(listener::arrival(&inbound, place, receipt), true, false);
        hub.turn(|turn| turn.hear(heard)).map(|_| Done {})
    }
}
