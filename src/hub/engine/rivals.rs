//! Tracks rivals: other programs that use the same bot or topic. While there is one, text with no quote or
//! code may be meant for it.

use std::time::Duration;

use super::{Result, Transaction};
use crate::domain::ids::{AccountId, Nonce};
use crate::domain::time::{hours, minutes};
use crate::protocol::RIVAL;

/// How long a conflict counts as a sign of a rival. One that is still polling tries again within this time.
const CONFLICT_MEMORY: Duration = Duration::from_secs(25);
/// The same, for a rival that seemed gone and came back, and so must be polling more slowly.
const SLOW_CONFLICT_MEMORY: Duration = minutes(5);
/// How long another farhail's card counts as a sign of a rival, unless it is seen to close. The person is
/// warned again only after this long with no new sign.
const CARD_MEMORY: Duration = hours(1);

impl Transaction<'_> {
    /// The service says that another program is listening to this account.
    pub fn conflict_seen(&mut self, account: &AccountId) -> Result<()> {
        let is_back = self.was_rival_seen_lately(account)? && !self.has_rival(account)?;
        self.note_rival(account, "", if is_back { SLOW_CONFLICT_MEMORY } else { CONFLICT_MEMORY })
    }

    /// A post or a button of another farhail's has shown up.
    pub(super) fn strange_card_seen(&mut self, account: &AccountId, token: &Nonce) -> Result<()> {
        self.note_rival(account, &token.0, CARD_MEMORY)
    }

    pub(super) fn strange_card_closed(&mut self, account: &AccountId, token: &Nonce) -> Result<()> {
        Ok(self.store.remove_rival_sign(account, &token.0).map(drop)?)
    }

    pub(super) fn has_rival(&self, account: &AccountId) -> Result<bool> {
        Ok(self.store.has_rival_sign(account, self.now)?)
    }

    pub fn rival_warning(&self, account: &AccountId) -> Result<Option<String>> {
        Ok(self.has_rival(account)?.then(|| format!("{}: {RIVAL}", account.service())))
    }

    fn was_rival_seen_lately(&self, account: &AccountId) -> Result<bool> {
        Ok(self.store.account(account, self.now)?.rival_seen_at.is_some_and(|at| self.now < at + CARD_MEMORY))
    }

    fn note_rival(&mut self, account: &AccountId, sign: &str, memory: Duration) -> Result<()> {
        if !self.was_rival_seen_lately(account)? {
            self.tell_every_chat(account, RIVAL)?;
        }
        let mut state = self.store.account(account, self.now)?;
        state.rival_seen_at = Some(self.now);
        self.store.update_account(&state)?;
        Ok(self.store.add_rival_sign(account, sign, self.now + memory).map(drop)?)
    }
}
