//! The one step that everything an agent sends passes before it is stored.

use super::calls::Visit;
use crate::core::ids::FileId;
use crate::core::message::Content;
use crate::core::question::Form;
use crate::switchboard::Result;
use crate::values::mask;

impl Visit<'_> {
    /// An agent may pass on a log or an environment that holds farhail's own credentials.
    pub fn masked(&self, text: &str) -> String {
        crate::tokens::mask(&mask(text, self.hub.lines.lock().secrets().chain(self.caller.profile.secrets())))
    }

    pub async fn screen(&self, content: &mut Content<FileId>, form: Option<&mut Form>) -> Result<()> {
        let texts = [&mut content.body].into_iter().chain(&mut content.details).map(|text| &mut text.source);
        let choices = form.into_iter().flat_map(|form| &mut form.choices);
        for text in texts.chain(&mut content.title).chain(choices) {
            *text = self.masked(text);
        }
        Ok(())
    }
}
