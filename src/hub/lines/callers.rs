//! Works out each caller's settings, and keeps the accounts that only callers name for as long as they
//! are needed.

use std::collections::HashSet;
use std::sync::Arc;

use super::{FAREWELL_TIME, Guest};
use crate::api::{Caller, UNPAIRED_CHAT};
use crate::channels::{Account, desktop};
use crate::clock;
use crate::core::message::Audience;
use crate::hub::Hub;
use crate::hub::profile::Profile;
use crate::secrets::{self, Own, Purpose};
use crate::speech::Transcriber;
use crate::surroundings::Surroundings;
use crate::switchboard::{Result, Speaker};
use crate::text::reveal;

/// A caller with its settings worked out.
pub struct Resolved {
    pub speaker: Speaker,
    pub profile: Arc<Profile>,
    pub surroundings: Surroundings,
    pub warnings: Vec<String>,
    /// Keeps the caller's own accounts connected.
    pub guests: Vec<Arc<()>>,
}

impl Hub {
    pub(in crate::hub) fn resolve(self: &Arc<Self>, caller: Caller) -> Result<Resolved> {
        self.refresh()?;
        let lines = &mut *self.lines.lock();
        if desktop::is_another(&caller.surroundings, &lines.desk) {
            lines.desk = caller.surroundings.clone();
            self.configure(lines)?;
        }
        let Caller { agent, name, front, overlay, surroundings, .. } = caller;
        // The name heads every card, approvals among them.
        let name = reveal(&secrets::mask(&name, Purpose::Notice, &Own::new(lines.secrets())));
        let barred = lines.source.layer().err().filter(|_| overlay.file.is_none()).map(Into::into);
        let mut speaker = Speaker { agent, name, front, destinations: None, barred };
        if overlay.is_empty() || speaker.barred.is_some() {
            if lines.called_for.take().is_some() {
                self.connect(lines)?;
            }
            return Ok(Resolved {
                speaker,
                profile: lines.own(),
                surroundings,
                warnings: lines.warnings(),
                guests: Vec::new(),
            });
        }
        let base = overlay.file.as_ref().map_or_else(|| lines.source.layer(), Ok)?;
        let profile = Profile::new(&overlay.onto(base), &lines.desk)?;
        if let Some(called_for) = &mut lines.called_for {
            called_for.extend(profile.accounts.iter().map(|account| account.id.clone()));
        }
        let mut guests = Vec::new();
        for (account, recipient, place) in profile.recipients() {
            if lines.own.recipients().all(|(_, _, own)| own != place) {
                let account = Account { recipients: vec![recipient.clone()], ..account.clone() };
                let users = lines.guests.remove(&place).map_or_else(Arc::default, |guest| guest.users);
                guests.push(users.clone());
                // One account has one token: the one that was named last.
                for other in lines.guests.values_mut().filter(|other| other.account.id == account.id) {
                    other.account =
                        Account { recipients: other.account.recipients.clone(), ..account.clone() };
                }
                if place.chat.0 != UNPAIRED_CHAT && place.account.is_phone() {
                    let audience = Audience {
                        allowed_users: recipient.allowed_users.clone(),
                        threads: recipient.threads,
                    };
                    self.turn(|turn| Ok(turn.store().save_guest_chat(&place, &audience)?))?;
                }
                lines.guests.insert(place, Guest { account, users });
            }
        }
        self.connect(lines)?;
        if let Some(transcriber) = profile.settings.transcriber().filter(Transcriber::is_ready).map(Arc::new)
        {
            for line in profile.accounts.iter().filter_map(|account| lines.get(&account.id)) {
                *line.transcriber.lock() = Some(transcriber.clone());
            }
        }
        speaker.destinations =
            Some(profile.destinations()).filter(|chosen| *chosen != lines.own.destinations());
        let warnings = lines.source.warning().into_iter().chain(profile.warnings.iter().cloned()).collect();
        Ok(Resolved { speaker, profile: Arc::new(profile), surroundings, warnings, guests })
    }

    /// Lets go of fronts' accounts that nothing needs any more.
    pub(in crate::hub) fn dismiss_guests(self: &Arc<Self>) -> Result<()> {
        let lines = &mut *self.lines.lock();
        lines.leaving.retain(|_, (_, since)| clock::now().since(*since) < FAREWELL_TIME);
        self.turn(|turn| {
            let store = turn.store();
            let stored = store.guest_chats()?.into_iter().map(|(place, _)| place);
            for place in stored.chain(lines.guests.keys().cloned()).collect::<HashSet<_>>() {
                let is_used =
                    lines.guests.get(&place).is_some_and(|guest| Arc::strong_count(&guest.users) > 1)
                        || !store.live_copies(&store.current_place(&place)?)?.is_empty()
                        || store.count_intake(&place.account)? > 0 && lines.live.contains_key(&place.account);
                if !is_used {
                    lines.guests.remove(&place);
                    store.forget_guest_chat(&place)?;
                }
            }
            Ok(())
        })?;
        self.connect(lines)
    }
}
