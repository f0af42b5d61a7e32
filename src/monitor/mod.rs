//! Follows this machine's agents for the hub: it reports what their hooks record, notices what no hook
//! reports, and hands down the person's orders.
//!
//! It reaches the hub only through the API, so agents on the hub's machine and on others are treated alike.

mod changes;
mod follower;
mod lifetime;
mod orders;
mod review;
mod tasks;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use notify::{RecursiveMode, Watcher};
use tokio::sync::{Notify, mpsc, watch};

use self::follower::{Follower, Mailbox};
use crate::client::{self, Client, MonitorFolder};
use crate::config::{Local, Settings};
use crate::domain::activity::Activity;
use crate::domain::ids::{AgentId, MachineId};
use crate::domain::task::Offer;
use crate::hosts::hook::RecordFile;
use crate::platform::clock;
use crate::platform::login::Login;
use crate::protocol::{Advised, Call, Caller, ErrorCode, ForAgent, MachineName, ReportActivity};

pub use lifetime::{run_alone, run_in_hub};

/// The pause after a failed call, and between looks at the records where the system reports no changes.
const PAUSE: Duration = Duration::from_secs(1);

struct Monitor {
    client: Client,
    folder: MonitorFolder,
    machine: MachineName,
    local: RefCell<Local>,
    /// One for each record that is being followed, by its path.
    mailboxes: RefCell<HashMap<PathBuf, Rc<Mailbox>>>,
    /// Is rung when a follower has reported for the first time, or has finished.
    progress: Notify,
    /// What may be started here, once that is known.
    offer: watch::Sender<Option<Offer>>,
    login: RefCell<Option<Login>>,
}

impl Monitor {
    fn new(client: Client, id: MachineId) -> Self {
        Self {
            folder: client.monitor_folder(),
            machine: MachineName { id, hostname: client::hostname() },
            local: RefCell::new(Local::of(client.home())),
            mailboxes: RefCell::default(),
            progress: Notify::new(),
            offer: watch::Sender::default(),
            login: RefCell::default(),
            client,
        }
    }

    /// Runs until the hub refuses this machine.
    async fn run(&self) {
        tokio::select! {
            // The records that are there must be found before the first orders are asked for.
            biased;
            () = self.follow_records() => {}
            () = self.keep_offer() => {}
            () = self.obey() => {}
        }
    }

    async fn follow_records(&self) {
        let (sender, mut changed) = mpsc::unbounded_channel();
        let watcher =
            self.watch(sender.clone()).inspect_err(|error| tracing::warn!(%error, "the records are polled"));
        let mut followers = FuturesUnordered::new();
        let mut files: Vec<_> = RecordFile::all(&self.folder).collect();
        loop {
            for file in files.drain(..) {
                let mut mailboxes = self.mailboxes.borrow_mut();
                if let Some(mailbox) = mailboxes.get(file.path()) {
                    mailbox.ring();
                } else if file.path().is_file() {
                    let mailbox = mailboxes.entry(file.path().into()).or_default().clone();
                    followers.push(Follower::new(self, file, mailbox).run());
                }
            }
            tokio::select! {
                Some(file) = followers.next() => {
                    self.mailboxes.borrow_mut().remove(file.path());
                    self.progress.notify_one();
                    // The agent may have been resumed since.
                    files.push(file);
                }
                Some(path) = changed.recv() => match path {
                    Some(path) => files.push(RecordFile::at(path)),
                    None => files.extend(RecordFile::all(&self.folder)),
                },
                () = clock::sleep(PAUSE), if watcher.is_err() => files.extend(RecordFile::all(&self.folder)),
            }
        }
    }

    /// Sends the path of each record that changes, or `None` if changes have been missed.
    fn watch(&self, sender: mpsc::UnboundedSender<Option<PathBuf>>) -> notify::Result<impl Watcher> {
        let folder = self.folder.agents();
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| match event {
                // Reading a record is no change, and must not lead to reading it again.
                Ok(event) if event.kind.is_access() => {}
                Ok(event) if !event.need_rescan() => {
                    // Some systems report another path to the same folder.
                    let names = event.paths.iter().filter_map(|path| path.file_name());
                    names.for_each(|name| drop(sender.send(Some(folder.join(name)))));
                }
                _ => drop(sender.send(None)),
            })?;
        watcher.watch(&self.folder.agents(), RecursiveMode::NonRecursive).map(|()| watcher)
    }

    fn settings(&self) -> Settings {
        self.local.borrow_mut().settings().unwrap_or_default()
    }

    /// Returns false if the report has to be made again.
    async fn report(&self, agent: &AgentId, name: &str, activity: Option<Activity>) -> bool {
        let report = ReportActivity { machine: self.machine.clone(), clock: clock::now(), activity };
        match self.call(Caller { agent: agent.clone(), name: name.into(), ..Caller::default() }, report).await
        {
            Err(error) if matches!(error.code, ErrorCode::Invalid | ErrorCode::TooLarge) => {
                tracing::error!(%agent, %error, "the hub refuses an agent's report");
                true
            }
            reply => matches!(reply, Ok(Some(_))),
        }
    }

    /// Returns `None` if the hub is out of reach.
    async fn call<C: Call>(&self, caller: Caller, call: C) -> client::Result<Option<C::Reply>>
    where
        ForAgent<C>: Call<Reply = Advised<C::Reply>>,
    {
        let caller =
            Caller { hostname: self.client.connection().map(|_| self.machine.hostname.clone()), ..caller };
        Ok(self.client.call_if_running(ForAgent { caller, call }).await?.map(|advised| advised.reply))
    }
}
