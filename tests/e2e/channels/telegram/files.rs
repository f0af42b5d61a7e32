//! A person's files, on a Bot API server of one's own.

use crate::support::telegram::Hosting;
use crate::support::{Phone, Telegram, paired};

#[tokio::test]
async fn a_local_servers_files_are_read_from_its_folder() {
    let (phone, home) = paired::<Telegram>().await;
    let folder = tempfile::tempdir().unwrap();
    phone.set_hosting(Hosting::Local(folder.path().join(Telegram::SECRET)));
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.upload("notes.txt", b"notes").await;
    let file = &agent.next_message().await["files"][0];
    assert_eq!(std::fs::read(file["path"].as_str().unwrap()).unwrap(), b"notes");
}

#[tokio::test]
async fn a_file_that_is_not_served_or_lies_outside_the_bots_folder_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let bots_folder = folder.path().join(Telegram::SECRET);
    std::fs::create_dir(&bots_folder).unwrap();
    for hosting in
        [Hosting::Own, Hosting::Local(folder.path().into()), Hosting::Local(bots_folder.join(".."))]
    {
        let (phone, home) = paired::<Telegram>().await;
        phone.set_hosting(hosting);
        let agent = home.agent("alpha").await;
        agent.notify("Listening").await;
        phone.upload("notes.txt", b"notes").await;
        phone.card("--local").await;
        assert!(agent.inbox().await.is_empty());
    }
}
