//! How strongly the name of a variable, a key or an option says that its value is a credential.

use heck::ToSnakeCase;

use super::lists;

/// From weakest to strongest. The weaker the name, the more the value itself has to look like a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// As for `key`. The value has to be long and random.
    Possible,
    /// As for `STRIPE_KEY`. The value must not be made of ordinary words.
    Likely,
    /// As for `DB_PASSWORD`.
    Certain,
}

const LONGEST: usize = 100;
/// Words that name a credential, even at the end of a longer word, as in `PGPASSWORD`.
const ENDINGS: &str = "password passwd passphrase secret token apikey accesskey secretkey privatekey sshpass \
                       dbpass pgpass storepass keypass requirepass mnemonic";
/// Words that make a following `key` a secret, as in `API_KEY`.
const SECRET_KEYS: &str = "api access secret private encryption encrypt signing master license auth account \
                           app session client admin service jwt hmac aes shared subscription deploy";
const OTHER_KEYS: &str = "public pub cache sort primary partition idempotency foreign object s3 row hash range \
                          routing lookup project issue host gpg";
/// Last words of names that describe a credential without holding it, as in `PASSWORD_FILE`.
const ABOUT: &str = "file path dir url uri host endpoint server name id ids arn ref command cmd helper program \
                     type kind mode ttl expiry expires at length size count limit policy header env var stdin \
                     prompt label field store provider source version branch user username";

/// First words of options that act on a credential. In `--reset-password ada`, the value is a user.
const ACTIONS: &str =
    "reset rotate delete remove revoke generate change print prompt read create renew clear";

pub fn confidence(name: &str) -> Option<Confidence> {
    if name.len() > LONGEST || !has_hint(name) {
        return None;
    }
    let snake = name.to_snake_case();
    let words: Vec<_> =
        snake.split('_').map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
    let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let is_shouted = !name.contains(|c: char| c.is_ascii_lowercase());
    let has_ending = |word: &str| ENDINGS.split(' ').any(|ending| word.ends_with(ending));
    Some(match words[..] {
        // Switches, such as `--no-password`.
        ["no" | "ask" | "with" | "use" | "show" | "require" | "skip" | "is" | "has", _] => return None,
        [first, _, ..] if name.starts_with("--") && lists(ACTIONS, first) => return None,
        // The value of git's `alias.token` is a command.
        ["alias" | "scripts", ..] => return None,
        [.., "pull" | "tls" | "existing" | "from", "secret"] => Confidence::Likely,
        [.., last] if lists(ABOUT, last) => return None,
        [.., last] if has_ending(last) => Confidence::Certain,
        [.., _, "pass" | "pwd" | "pw"] | [.., "key", "base" | "data"] => Confidence::Certain,
        [.., kind, "key"] if lists(SECRET_KEYS, kind) => Confidence::Certain,
        [.., kind, "key"] if lists(OTHER_KEYS, kind) => return None,
        [.., _, "key" | "salt" | "pat"] if is_shouted => Confidence::Likely,
        [.., "pass" | "pwd" | "pw" | "auth" | "credential" | "credentials" | "creds"] => Confidence::Likely,
        [.., "key" | "sig" | "signature" | "salt" | "pat"] => Confidence::Possible,
        _ if words.iter().any(|word| has_ending(word)) => Confidence::Likely,
        _ => return None,
    })
}

/// A quick filter for words that may name a credential, so that most words skip the slower checks.
pub fn has_hint(name: &str) -> bool {
    let mut recent = [0; 3];
    for byte in name.bytes() {
        recent = [recent[1], recent[2], byte | 0x20];
        if matches!(&recent, b"pas" | b"sec" | b"tok" | b"key" | b"aut" | b"cre" | b"sig" | b"sal" | b"pat")
            || matches!(&recent, [_, b'p', b'w'] | b"mne")
            // `Cookie`, `Bearer` and `IDENTIFIED BY` have rules of their own.
            || matches!(&recent, b"coo" | b"bea" | b"ide")
        {
            return true;
        }
    }
    false
}
