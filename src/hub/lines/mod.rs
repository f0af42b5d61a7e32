//! Keeps one live connection, a line, for each account that the hub's settings or a front names.

mod callers;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::profile::Profile;
use super::{Hub, intake, listener, sender};
use crate::api::UNPAIRED_CHAT;
use crate::channels::{Account, Channel, Recipient, desktop};
use crate::clock;
use crate::core::delivery::Track;
use crate::core::failure::Failure;
use crate::core::ids::{AccountId, ChatId, Digest};
use crate::core::message::{Audience, Place};
use crate::core::time::{Time, minutes};
use crate::home::Home;
use crate::settings::Source;
use crate::speech::Transcriber;
use crate::surroundings::Surroundings;
use crate::switchboard::Result;
use crate::values::{Secret, mask};

pub use callers::Resolved;

/// An account that has been removed can still send for this long, so that its chats hear of it.
const FAREWELL_TIME: Duration = minutes(1);
const REMIND_AFTER: Duration = minutes(15);

pub struct Lines {
    source: Source,
    own: Arc<Profile>,
    /// False while a change of the settings could not be stored, so that it is tried again.
    is_applied: bool,
    /// The accounts that callers have used, if the hub is to connect to no others. That is so when
    /// its starter sends to another server, since the file alone would then name a public one.
    called_for: Option<HashSet<AccountId>>,
    /// That of the last front that had a desktop.
    desk: Surroundings,
    /// Accounts that only fronts name, with one chat each.
    guests: HashMap<Place, Guest>,
    live: HashMap<AccountId, Running>,
    /// The senders of accounts that have been removed, and since when.
    leaving: HashMap<AccountId, (JoinSet<()>, Time)>,
}

struct Running {
    line: Arc<Line>,
    senders: JoinSet<()>,
    _listening: AbortOnDropHandle<()>,
}

struct Guest {
    account: Account,
    /// Shared with each call and attachment that relies on the account.
    users: Arc<()>,
}

pub struct Line {
    pub id: AccountId,
    pub opened_at: Time,
    pub channel: Arc<dyn Channel>,
    connection: Digest,
    secrets: Vec<Secret>,
    /// Held while a text post is on its way and until its result is stored.
    pub posting: tokio::sync::Mutex<()>,
    /// Why replies cannot be heard at present.
    pub deafness: Mutex<Option<Failure>>,
    /// Fires once the first attempt to listen is over.
    pub caught_up: CancellationToken,
    /// That of the last front that had one, for when the hub's own settings have none.
    pub transcriber: Mutex<Option<Arc<Transcriber>>>,
}

impl Line {
    /// A proxy's error page may repeat the address that it was given, token and all.
    pub fn masked(&self, failure: Failure) -> Failure {
        Failure { reason: mask(&failure.reason, &self.secrets), ..failure }
    }
}

impl Lines {
    pub fn new(home: &Home) -> Self {
        Self {
            source: Source::of(home),
            own: Arc::default(),
            is_applied: true,
            called_for: std::env::var_os(crate::client::REDIRECTED).map(|_| HashSet::new()),
            desk: Surroundings::default(),
            guests: HashMap::new(),
            live: HashMap::new(),
            leaving: HashMap::new(),
        }
    }

    pub fn own(&self) -> Arc<Profile> {
        self.own.clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.source.warning().into_iter().chain(self.own.warnings.iter().cloned()).collect()
    }

    pub fn all(&self) -> Vec<Arc<Line>> {
        let mut lines: Vec<_> = self.live.values().map(|running| running.line.clone()).collect();
        lines.sort_by(|a, b| a.id.cmp(&b.id));
        lines
    }

    pub fn get(&self, account: &AccountId) -> Option<Arc<Line>> {
        self.live.get(account).map(|running| running.line.clone())
    }

    /// The hub's own first, since those decide wherever a front names the same account or chat.
    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.own.accounts.iter().chain(self.guests.values().map(|guest| &guest.account))
    }

    fn recipients(&self, account: &AccountId) -> Vec<Recipient> {
        self.accounts()
            .filter(|named| named.id == *account)
            .flat_map(|named| named.recipients.clone())
            .collect()
    }

    /// Every credential that the hub knows.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.own.secrets().chain(self.guests.values().flat_map(|guest| &guest.account.secrets))
    }
}

impl Hub {
    /// Applies any edit of the hub's settings.
    pub(super) fn refresh(self: &Arc<Self>) -> Result<()> {
        let lines = &mut *self.lines.lock();
        if lines.source.refresh() || !lines.is_applied { self.configure(lines) } else { Ok(()) }
    }

    fn configure(self: &Arc<Self>, lines: &mut Lines) -> Result<()> {
        let Ok(layer) = lines.source.layer() else { return Ok(()) };
        let before = std::mem::replace(&mut lines.own, Arc::new(Profile::new(layer, &lines.desk)?));
        // A chat that is removed must not live on because a front once named it too.
        for (_, _, place) in before.recipients() {
            lines.guests.remove(&place);
        }
        lines.is_applied = false;
        self.switchboard.lock().remind_after =
            lines.own.settings.remind_after.map_or(REMIND_AFTER, |span| span.0);
        let changed = self.switchboard.lock().configure(lines.own.destinations(), clock::now())?;
        self.signals.raise(&changed);
        self.connect(lines).inspect(|()| lines.is_applied = true)
    }

    /// An account on which something is still open counts too, since a reply may come there.
    fn is_called_for(&self, lines: &Lines, account: &Account) -> Result<bool> {
        let is_used = lines.called_for.as_ref().is_none_or(|called_for| called_for.contains(&account.id));
        if is_used || lines.live.contains_key(&account.id) {
            return Ok(true);
        }
        self.turn(|turn| {
            for recipient in &account.recipients {
                let place = turn.store().current_place(&account.place_of(recipient))?;
                if !turn.store().live_copies(&place)?.is_empty() {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn connect(self: &Arc<Self>, lines: &mut Lines) -> Result<()> {
        let mut wanted = HashMap::new();
        // A token that is being paired has just been checked, and may be replacing a revoked one.
        let pairing = lines
            .guests
            .iter()
            .filter(|(place, guest)| place.chat.0 == UNPAIRED_CHAT && Arc::strong_count(&guest.users) > 1);
        for account in pairing.map(|(_, guest)| &guest.account).chain(lines.accounts()) {
            if self.is_called_for(lines, account)? {
                wanted.entry(account.id.clone()).or_insert_with(|| account.clone());
            }
        }
        let unwanted = lines.live.extract_if(|id, _| !wanted.contains_key(id));
        lines.leaving.extend(unwanted.map(|(id, running)| (id, (running.senders, clock::now()))));
        lines.leaving.retain(|id, _| !wanted.contains_key(id));
        for Account { id, connection, secrets, channel, .. } in wanted.into_values() {
            match lines.get(&id) {
                Some(line) if line.connection == connection => continue,
                Some(_) => self.turn(|turn| turn.unpause(&id))?,
                // Fixes the moment from which replies count, before anything is sent.
                None => drop(self.turn(|turn| Ok(turn.store().account(&id, turn.now())?))?),
            }
            if !id.is_phone() {
                self.turn(|turn| turn.renew_posts(&desktop::place()))?;
            }
            let line = Arc::new(Line {
                id,
                opened_at: clock::now(),
                channel,
                connection,
                secrets,
                posting: Default::default(),
                deafness: Mutex::default(),
                caught_up: CancellationToken::new(),
                transcriber: Mutex::default(),
            });
            let mut senders = JoinSet::new();
            for track in [Track::Text, Track::Files] {
                senders.spawn(sender::run(self.clone(), line.clone(), track));
            }
            let (hub, listened) = (self.clone(), line.clone());
            let listening = tokio::spawn(async move {
                tokio::join!(listener::run(&hub, &listened), intake::run(&hub, &listened));
            });
            let running = Running { line, senders, _listening: AbortOnDropHandle::new(listening) };
            lines.live.insert(running.line.id.clone(), running);
        }
        Ok(())
    }

    /// The chats that are in use on an account, and where each is now. A front's chat stays in use
    /// while something is open there, also after the hub that the front knew has gone.
    fn recipients(&self, account: &AccountId) -> Result<Vec<(Recipient, Place)>> {
        let mut recipients = self.lines.lock().recipients(account);
        recipients.retain(|recipient| recipient.chat.0 != UNPAIRED_CHAT);
        self.turn(|turn| {
            for (place, Audience { allowed_users, threads }) in turn.store().guest_chats()? {
                if place.account == *account && recipients.iter().all(|named| named.chat != place.chat) {
                    recipients.push(Recipient {
                        chat: place.chat,
                        after: Duration::ZERO,
                        allowed_users,
                        threads,
                    });
                }
            }
            let locate = |recipient: Recipient| {
                let place = Place { account: account.clone(), chat: recipient.chat.clone() };
                Ok((recipient, turn.store().current_place(&place)?))
            };
            recipients.into_iter().map(locate).collect()
        })
    }

    /// The recipient whose chat goes by one of `names`, and where that chat is now.
    pub(super) fn recipient(
        &self,
        account: &AccountId,
        names: &[&ChatId],
    ) -> Result<Option<(Recipient, Place)>> {
        Ok(self.recipients(account)?.into_iter().find(|(_, place)| names.contains(&&place.chat)))
    }

    /// Gives a post that is on its way a moment, so that a restart does not send it twice.
    pub(super) async fn finish_sending(&self) {
        let lines = self.lines.lock().all();
        let settled = futures_util::future::join_all(lines.iter().map(|line| line.posting.lock()));
        let _held = clock::within(Duration::from_secs(1), settled).await;
        let lines = &mut *self.lines.lock();
        lines.live.clear();
        lines.leaving.clear();
    }
}
