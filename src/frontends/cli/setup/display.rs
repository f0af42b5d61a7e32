//! Shows a channel's instructions and its pairing invitation in the wizard.

use std::io::{self, IsTerminal, Write};

use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use crate::channels::guide::{Guide, Invitation};

/// Text to paste is printed outside the wizard's frame, because the frame's bar would be copied with each
/// line.
pub fn explanation(guide: &Guide) -> io::Result<()> {
    let (prose, to_paste) = guide.steps();
    cliclack::log::info(prose)?;
    to_paste.map_or(Ok(()), |text| writeln!(io::stderr(), "\n{}\n", text.trim_end()))
}

/// The QR code comes first, because on a small terminal it pushes anything above it off the screen.
pub fn invitation(invitation: &Invitation) -> io::Result<()> {
    if let Some((label, code)) = invitation
        .links
        .first()
        .and_then(|link| Some((link.label, QrCode::with_error_correction_level(&link.url, EcLevel::L).ok()?)))
        .filter(|_| io::stderr().is_terminal())
    {
        // Scanners expect black on white, whatever the terminal's theme is.
        let picture = code
            .render::<Dense1x2>()
            .build()
            .lines()
            .map(|line| format!("\x1b[30;107m{line}\x1b[0m"))
            .collect::<Vec<_>>();
        cliclack::log::info(format!("{label}: scan this with your phone's camera.\n{}", picture.join("\n")))?;
    }
    let links = invitation.links.iter().map(|link| format!("{}: {}", link.label, link.url));
    cliclack::log::info(
        [invitation.instructions.clone()].into_iter().chain(links).collect::<Vec<_>>().join("\n"),
    )
}
