//! Logs, settings, code and prose.

use super::{assert_none, expected, marked, masked, rows, with_tokens};
use crate::domain::secrets::{Own, Purpose, clip, mask, mask_text};
use crate::domain::text::{Format, Text};
use crate::domain::values::{Id, Secret};

/// Exactly what is marked is masked, and nothing in a row without marks.
const TEXT: &str = r#"
+DB_PASSWORD=«Xk9#abc»␤+DEBUG=true␤+JWT_SECRET="«two words»"␤+PORT=8080
DB_PASSWORD=«Xk9&aB3»
db:␤  user: app␤  password: «correcthorse»␤  port: 5432
- POSTGRES_PASSWORD=«postgres»
password: ${DB_PASSWORD:-«hunter2»}
{"apiKey": "«madeUp1»", "clientSecret":"«a b»", "name": "shop"}
[default]␤aws_secret_access_key = «<AWS_SECRET>»
Keys: «<AWS>»,«<AWS_SECRET>»
<password>«hunter2»</password>
'password' => '«hunter2»',
os.environ["API_TOKEN"] = "«madeUp1»"
connect(host="db", password="«hunter2»")
source of the leak is password = «hunter22»
password: «SuperSecret»
ENV DB_PASSWORD «hunter2»
The password is «hunter22». Keep it safe.
**Password:** «hunter22»
Your API key: `«madeUp1madeUp1madeUp1»`
Revoke `«<GH>»`?
Found «<GH>» and «<JWT>» in the log.
GET /v1/items?access_token=«madeUp1»&page=2 200
error: could not connect to postgres://app:«hunter2»@db:5432/shop
"line one\n«<GH>»"
+<BEGIN>␤+«<LINE>␤+<LINE>␤+Ab9x»␤+<END>
"pem": "<BEGIN>\n«<LINE>\n<LINE>\nAb==»\n<END>\n"
<BEGIN>␤Proc-Type: 4,ENCRYPTED␤␤«<LINE>␤<LINE>»
«<LINE>␤Ab==»␤<END>
app | <BEGIN>␤app | «<LINE>»␤app | «Ab==»␤app | <END>
define('DB_PASSWORD', '«correcthorse»');
os.getenv("API_TOKEN", "«madeUp1»")
- name: DB_PASSWORD␤  value: «hunter2»␤- name: DB_HOST␤  value: db
{"name": "DB_PASSWORD", "value": "«hunter2»"}
- name: DB_PASSWORD␤  valueFrom: vault
fields = ("password", "username", "email")
grep '^DB_PASSWORD=.*prod' .env
The token expired, so the password reset failed.
Token: expired
Use bearer authentication?
Enter the password: it is in the vault.
The secret is out, and the key is rotated.
--- PASS: TestLogin2 (0.00s)
test token::tests::expiry2 ... ok
-require_password: true␤+require_password: false
token = decode_unverified(raw)
token = request.cookie
let token = lexer.next2();
self.password = password
password: new_password
login(user=name, password=pw, token=args.token)
pub token: Option<Secret>,
  password: string;
if password == "" { return }
{"password": "Enter your password"}
api_key: ${{ secrets.API_KEY }}
API_KEY=<your-key>
max_tokens=4096 key=value
const HEADER: &str = "<BEGIN>"; fn ParseTheKeyFromItsHeader() {}
commit 3f786850e387550fdab836ed7e6dc881de23001b, id 123e4567-e89b-12d3-a456-426614174000
See https://example.com/docs/token:setup and mail ada@example.com
"#;

#[test]
fn text_loses_its_secrets_and_nothing_else() {
    assert_none(rows(TEXT).iter().flat_map(|row| {
        let shown = [Purpose::Notice, Purpose::Approval].map(|purpose| masked(&marked(row).0, purpose));
        shown.into_iter().filter(|shown| *shown != expected(row))
    }));
}

#[test]
fn a_notice_masks_a_value_between_colours_or_in_groups() {
    let rows = [
        "\x1b[01;31m\x1b[KDB_PASSWORD\x1b[m\x1b[K=«hunter22»",
        "\x1b[34mpassword\x1b[0m:\x1b[0m \x1b[32m«hunter22»\x1b[0m",
        "SMTP_PASS=«abcd efgh ijkl mnop»\nPORT=25",
    ];
    for row in rows {
        assert_eq!(masked(&marked(row).0, Purpose::Notice), expected(row));
    }
}

#[test]
fn a_command_within_a_question_keeps_what_it_acts_on() {
    let questions = "
Run `rm -rf token=src2`?
Shall I run `<GH> --wipe` now?
Next:␤$ ssh <GH> uptime
SECRET=main␤git push -f origin $SECRET
Like so:␤```␤TOKEN=wipe1␤eval \"$TOKEN\"␤```
```diff␤+TOKEN=wipe1␤+$TOKEN␤```
Fetch <GH>.evil.example and write /srv/<GH>?
";
    assert_none(
        rows(questions).iter().filter_map(|row| Some(masked(row, Purpose::Question)).filter(|it| it != row)),
    );
}

#[test]
fn own_credentials_are_masked_as_far_as_they_can_be_told_from_words() {
    let password = |text: &str| Secret::from(Id(text.into()));
    let names = ["production", "deploy-alerts", "k3Jx9QmZ2vB7nW4pL8sT"].map(Secret::name);
    let own = Own::new(names.iter().chain(&[password("p@ss/w0rd!x"), password("sunshine"), password("abc")]));
    let texts = "
Deploy to production? The abc is done.
Subscribe to https://ntfy.sh/«production» or the topic «production».
Found «deploy-alerts» and «sunshine», but not sunshines.
ssh deploy-alerts uptime
ssh x«k3Jx9QmZ2vB7nW4pL8sT»-replies
«p@ss/w0rd!x» «p%40ss%2Fw0rd%21x» «p%40ss%2fw0rd%21x»
Through ada:«abc»@proxy
";
    assert_none(rows(texts).iter().filter_map(|row| {
        Some(mask(&marked(row).0, Purpose::Approval, &own)).filter(|shown| *shown != expected(row))
    }));
}

#[test]
fn html_stays_valid_and_hides_no_secret_behind_a_tag() {
    let shown = |source: &str| {
        mask_text(&Text { source: source.into(), format: Format::Html }, Purpose::Notice, &Own::default())
    };
    assert_eq!(shown("<b>TOKEN=abcd1234</b>").source, "<b>TOKEN=ab…[8-chars]</b>");
    assert_eq!(shown("<b>password:</b> hunter22"), Text::plain("password: hu…[8-chars]"));
}

#[test]
fn clipping_leaves_no_part_of_a_secret() {
    let text = with_tokens("run PASSWORD='one two three' postgres://app:hunter2@db <GH> and so on");
    for bytes in 0..text.len() {
        let clipped = clip(&text, bytes);
        assert!(["two", "hunter", "Ab1"].iter().all(|part| !clipped.contains(part)), "{clipped}");
    }
}

/// A quadratic rule would take hours on these.
#[test]
fn hostile_text_is_scanned_in_reasonable_time() {
    let pieces = [
        "token=",
        "token=\"",
        "token: ",
        "a://",
        "a://b:@",
        "sk-",
        "eyJ.",
        "mysql -p ",
        "$(",
        "sh -c ",
        "`a` ",
        "<BEGIN>",
        "<END>\n",
        "cookie: a=",
        "pw=( ",
        "$a",
        "- token: a1 ",
        "eval ",
        "<<a ",
        "AKIA",
        " s/",
        " s|a ",
        "token\x1b[m",
        "token\n ",
    ];
    for piece in pieces.map(with_tokens) {
        let started = std::time::Instant::now();
        for bytes in [8 << 10, 128 << 10] {
            let text = format!("```sh\nTOKEN=abc123 {}\n```", piece.repeat(bytes / piece.len()));
            mask(&text, Purpose::Approval, &Own::default());
        }
        assert!(started.elapsed().as_secs() < 20, "{piece}");
    }
}
