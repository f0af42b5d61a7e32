//! Files are kept apart by the token that sent them, or that they were sent to.

use reqwest::{Method, Response};
use serde_json::{Value, json};

use crate::support::{Home, Phone, Serve, Telegram, http, paired};

struct Holder {
    url: String,
    token: String,
}

impl Holder {
    async fn add(home: &Home, serve: &Serve, args: &[&str]) -> Self {
        let added = home.farhail(&[&["token", "add"], args].concat()).succeeds().await;
        Self { url: serve.url.clone(), token: added.stdout.trim().to_owned() }
    }

    async fn send(&self, method: Method, path: &str, body: impl ToString) -> Response {
        let request = http().request(method, format!("{}/v1/{path}", self.url)).bearer_auth(&self.token);
        request.header("content-type", "application/json").body(body.to_string()).send().await.unwrap()
    }
}

#[tokio::test]
async fn a_token_can_neither_fetch_nor_replace_nor_send_anothers_file() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let (owner, other) =
        (Holder::add(&home, &serve, &["ci"]).await, Holder::add(&home, &serve, &["lab"]).await);
    let (id, path) = ("report0123456789", "files/report0123456789?name=report.txt");
    assert_eq!(owner.send(Method::PUT, path, "All green").await.status(), 200);

    assert_eq!(other.send(Method::GET, path, "").await.status(), 404);
    assert_eq!(other.send(Method::PUT, path, "All red").await.status(), 400);
    let notice = json!({"content": {"body": {"source": "Look"}, "files": [id]}});
    assert_eq!(other.send(Method::POST, "notify", &notice).await.status(), 404);
    assert_eq!(phone.cards().await, []);

    let person = Holder::add(&home, &serve, &["desk", "--person"]).await;
    for reader in [&owner, &person] {
        assert_eq!(reader.send(Method::GET, path, "").await.text().await.unwrap(), "All green");
    }
}

#[tokio::test]
async fn the_persons_file_opens_only_for_the_token_that_it_answered() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let (asker, other) =
        (Holder::add(&home, &serve, &["ci"]).await, Holder::add(&home, &serve, &["lab"]).await);
    let question = json!({"content": {"body": {"source": "Which log?"}}, "holdMs": 20_000});
    let answering = async {
        phone.card("Which log?").await;
        phone.upload("server.log", b"lines").await;
    };
    let (report, ()) = tokio::join!(asker.send(Method::POST, "ask", &question), answering);
    let report: Value = report.json().await.unwrap();
    let path = format!("files/{}", report["progress"]["answer"]["reply"]["files"][0]["id"].as_str().unwrap());

    assert_eq!(asker.send(Method::GET, &path, "").await.text().await.unwrap(), "lines");
    assert_eq!(other.send(Method::GET, &path, "").await.status(), 404);
}
