//! What the wizard offers besides pairing: wiring the agent hosts, and joining another machine's hub.

use anyhow::ensure;

use crate::channels::guide::Health;
use crate::frontends::cli::{connect, install, output};
use crate::hosts::HOSTS;
use crate::hosts::install::Wiring;
use crate::platform::home::Home;
use crate::protocol::RIVAL;

pub fn hosts(home: &Home) -> anyhow::Result<()> {
    let wiring = Wiring::here(home)?;
    for host in HOSTS.iter().filter(|host| {
        host.is_present() && host.examine(&wiring).is_some_and(|found| found.status != Health::Ok)
    }) {
        let Ok(plan) = host.plan_install(&wiring) else { continue };
        let files: Vec<_> = plan.changes.iter().map(|change| change.path.display().to_string()).collect();
        if cliclack::confirm(format!("Wire {} to farhail? That changes {}.", host.title, files.join(" and ")))
            .initial_value(true)
            .interact()?
        {
            match plan.carry_out(home) {
                Ok(()) => cliclack::log::success(install::installed(host))?,
                // Print this outside the wizard's frame, because it may contain entries to paste.
                Err(error) => output::say(format_args!("{error:#}")),
            }
        }
    }
    Ok(())
}

pub async fn connection(home: &Home) -> anyhow::Result<()> {
    cliclack::log::warning(RIVAL)?;
    ensure!(
        cliclack::confirm("Is that farhail on another machine, to connect to?")
            .initial_value(false)
            .interact()?,
        "nothing was saved."
    );
    cliclack::log::info("On that machine, run `farhail serve` and `farhail token add NAME`.")?;
    let url: String = cliclack::input("Its address").placeholder("https://…").interact()?;
    let token: String = cliclack::password("The token").mask('•').interact()?;
    Ok(cliclack::outro(
        connect::connect(home.clone(), url.try_into().map_err(anyhow::Error::msg)?, &token, false).await?,
    )?)
}
