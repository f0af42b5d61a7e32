//! Values that follow a credential's name, as in `.env`, JSON, YAML, headers, options and sentences.

use std::ops::Range;

use super::names::{self, Confidence};
use super::scan::Options;
use super::{lists, mask_length, run_length, values};

/// The longest value that is read. The limit keeps the scan linear, and real credentials are shorter.
const LONGEST_VALUE: usize = 4096;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    /// `name=value`
    Equals,
    /// `name = value`, `name := value` or `name => value`
    SpacedEquals,
    /// `name: value`
    Colon,
    /// `name:value`, which is also how refs, ports and image tags are written.
    TightColon,
    /// `${name:-value}`
    Default,
    /// `<name>value</name>`
    Element,
    /// `("name", "value")`
    Comma,
    /// `name: NAME` and then `value: value`, as Kubernetes lists variables.
    Entry,
    /// `name is value`
    Is,
    Space,
}

struct Pair<'a> {
    /// All the text before the name.
    before: &'a str,
    name: &'a str,
    separator: Separator,
    /// All the text after the separator.
    rest: &'a str,
    options: Options,
}

/// The credentials that follow the word `name`.
pub fn values(text: &str, name: Range<usize>, options: Options) -> Vec<Range<usize>> {
    let (before, word) = (&text[..name.start], &text[name.clone()]);
    if !names::has_hint(word) || before.ends_with(['/', '@']) {
        return Vec::new();
    }
    let Some((separator, rest)) = separator(before, &text[name.end..]) else { return Vec::new() };
    let pair = Pair { before, name: word, separator, rest, options };
    let last_word = word.rsplit(['-', '_', '.']).next().unwrap_or_default();
    let found = match separator {
        Separator::Colon | Separator::TightColon if lists("cookie", last_word) => pair.cookies(),
        Separator::Space if lists("bearer", word) => Vec::from_iter(pair.bearer()),
        _ if lists("authorization", last_word) => Vec::from_iter(pair.authorization()),
        _ => Vec::from_iter(pair.value()),
    };
    let start = text.len() - rest.len();
    found.into_iter().map(|range| start + range.start..start + range.end).collect()
}

fn separator<'a>(before: &str, after: &'a str) -> Option<(Separator, &'a str)> {
    let after = colours_off(after);
    // Skip what closes a quoted key, an index such as `env["TOKEN"]`, or bold text.
    let closing = after.bytes().take(4).take_while(|byte| b"\\\"'`]*".contains(byte)).count();
    let rest = blanks_off(&after[closing..]);
    let is_spaced = rest.len() + closing < after.len();
    if let Some(value) = entry_value(rest) {
        return Some((Separator::Entry, value));
    }
    let (separator, rest) = match rest.as_bytes() {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return None,
        [b':', b'-' | b'=', ..] if before.ends_with("${") => return Some((Separator::Default, &rest[2..])),
        [b':', b'=', ..] | [b'=', b'>', ..] => (Separator::SpacedEquals, &rest[2..]),
        [b'=', ..] if is_spaced => (Separator::SpacedEquals, &rest[1..]),
        // Keep the blanks: in `TOKEN= reboot`, the next word is a command and not the value.
        [b'=', ..] => return Some((Separator::Equals, colours_off(&rest[1..]))),
        [b':', b'*', b'*', b' ', ..] => (Separator::Colon, &rest[3..]),
        [b':', b' ' | b'\t' | b'"' | b'\'' | b'\\' | 0x1b, ..] => (Separator::Colon, &rest[1..]),
        [b':', ..] => (Separator::TightColon, &rest[1..]),
        [b'>', ..] if before.ends_with('<') && !is_spaced => (Separator::Element, &rest[1..]),
        [b',', ..] if closing == 1 && call_before(before).is_some() => (Separator::Comma, &rest[1..]),
        [b'i', b's', b' ' | b':', ..] if is_spaced => (Separator::Is, &rest[3..]),
        _ if is_spaced && closing == 0 => (Separator::Space, rest),
        _ => return None,
    };
    Some((separator, blanks_off(rest)))
}

/// What follows `value:`, if that is the next key.
fn entry_value(after_name: &str) -> Option<&str> {
    let next = after_name
        .strip_prefix([',', '\r', '\n'])?
        .trim_start_matches([' ', '\t', '\r', '\n', '+', '-', '"']);
    let key = next.get(.."value".len()).filter(|key| key.eq_ignore_ascii_case("value"))?;
    Some(blanks_off(next[key.len()..].trim_start_matches('"').strip_prefix(':')?))
}

/// If `before` ends in the start of a call, such as `getenv("`, returns the text before the bracket.
fn call_before(before: &str) -> Option<&str> {
    blanks_off_end(before.strip_suffix(['\'', '"'])?).strip_suffix('(')
}

fn blanks_off(text: &str) -> &str {
    colours_off(colours_off(text).trim_start_matches([' ', '\t']))
}

fn colours_off(mut text: &str) -> &str {
    while let length @ 1.. = super::scan::colour_length(text.as_bytes()) {
        text = &text[length..];
    }
    text
}

/// The length of a Google app password (`abcd efgh ijkl mnop`), if one fills the rest of the line.
fn grouped_length(text: &str) -> Option<usize> {
    let line = &text[..run_length(text, |byte| byte == b' ' || byte.is_ascii_lowercase())];
    let is_grouped = line.len() == 19 && line.split(' ').all(|group| group.len() == 4);
    (is_grouped && text[line.len()..].chars().next().is_none_or(char::is_control)).then_some(line.len())
}

/// The ranges that these methods return are positions in `rest`.
impl Pair<'_> {
    fn value(&self) -> Option<Range<usize>> {
        if self.separator == Separator::Space && lists("identified", self.name) {
            let start = self.rest.get(..3).filter(|by| lists("by", by.trim_end()))?.len();
            return self.checked(self.quoted(start)?, Confidence::Certain);
        }
        let named = names::confidence(self.name)?;
        let quoted = self.quoted(0);
        let range = quoted.clone().unwrap_or_else(|| self.bare(0));
        let (value, is_quoted) = (&self.rest[range.clone()], quoted.is_some());
        let is_option = self.name.starts_with('-') && self.name != "--secret";
        let most = match self.separator {
            _ if is_quoted
                && value.contains(' ')
                && value.split(' ').any(|word| lists("password token", word)) =>
            {
                return None;
            }
            _ if !is_quoted && self.is_program_text(&range) => return None,
            Separator::Equals | Separator::Default | Separator::Entry => Confidence::Certain,
            Separator::Comma if !is_quoted => return None,
            Separator::Comma if call_before(self.before).is_some_and(|call| call.ends_with("define")) => {
                Confidence::Certain
            }
            Separator::Comma => Confidence::Likely,
            Separator::Element if self.rest[range.end..].starts_with("</") => Confidence::Certain,
            Separator::SpacedEquals | Separator::Colon if is_quoted && !self.rest.starts_with('`') => {
                Confidence::Certain
            }
            // `--- PASS: TestLogin2` is a test's result.
            Separator::Colon if self.name == "PASS" => return None,
            Separator::Colon if self.is_whole_line(&range) && !self.name.ends_with("oken") => {
                Confidence::Certain
            }
            Separator::SpacedEquals | Separator::Colon | Separator::Is => Confidence::Likely,
            Separator::TightColon if self.name.starts_with("X-") => Confidence::Likely,
            Separator::TightColon => Confidence::Possible,
            Separator::Space if value.starts_with('-') => return None,
            // As in SQL's `WITH PASSWORD 'x'`.
            Separator::Space if is_quoted && (is_option || self.name == "PASSWORD") => Confidence::Certain,
            Separator::Space
                if is_option || self.before.ends_with(" set ") || self.before.ends_with("ENV ") =>
            {
                Confidence::Likely
            }
            Separator::Space if self.name == "password" && !self.options.is_cautious => Confidence::Likely,
            Separator::Space | Separator::Element => return None,
        };
        self.checked(range, named.min(most))
    }

    /// The credential in an `Authorization` header, without a scheme such as `Bearer`.
    fn authorization(&self) -> Option<Range<usize>> {
        let start = self.quoted(0).map_or(0, |inner| inner.start);
        let scheme = start + run_length(&self.rest[start..], |byte| byte.is_ascii_alphabetic());
        let has_scheme = self.rest[scheme..].starts_with(' ')
            && lists("bearer basic token bot key apikey negotiate oauth", &self.rest[start..scheme]);
        match self.separator {
            Separator::Space | Separator::Is => None,
            _ if has_scheme => self.checked(self.bare(scheme + 1), Confidence::Certain),
            _ => self.checked(self.bare(start), Confidence::Possible),
        }
    }

    fn bearer(&self) -> Option<Range<usize>> {
        self.checked(self.bare(0), Confidence::Likely)
    }

    fn cookies(&self) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut at = self.quoted(0).map_or(0, |inner| inner.start);
        while at < LONGEST_VALUE {
            at += run_length(&self.rest[at..], super::scan::is_word_byte);
            if !self.rest[at..].starts_with('=') {
                break;
            }
            let value = self.bare(at + 1);
            found.extend(self.checked(value.clone(), Confidence::Likely));
            let Some(next) = self.rest[value.end..].strip_prefix(';') else { break };
            at = self.rest.len() - blanks_off(next).len();
        }
        found
    }

    fn checked(&self, range: Range<usize>, confidence: Confidence) -> Option<Range<usize>> {
        values::is_credential(&self.rest[range.clone()], confidence).then_some(range)
    }

    /// What is between the quotes that open at `start`, if they close on the same line.
    fn quoted(&self, start: usize) -> Option<Range<usize>> {
        let rest = &self.rest[start..];
        let quote = ["\"", "'", "\\\"", "`"].into_iter().find(|quote| rest.starts_with(quote))?;
        // After `=`, a backtick starts a command.
        if quote == "`" && !matches!(self.separator, Separator::Colon | Separator::Is) {
            return None;
        }
        let inner = &rest.as_bytes()[quote.len()..];
        let mut at = 0;
        while at < LONGEST_VALUE && *inner.get(at)? != b'\n' {
            if inner[at..].starts_with(quote.as_bytes()) {
                return Some(start + quote.len()..start + quote.len() + at);
            }
            at += if inner[at] == b'\\' && quote == "\"" { 2 } else { 1 };
        }
        None
    }

    /// The unquoted value that starts at `start`.
    fn bare(&self, start: usize) -> Range<usize> {
        let rest = &self.rest[start..];
        if let Some(length) = grouped_length(rest).filter(|_| !self.options.is_cautious) {
            return start..start + length;
        }
        // In `-e "PASSWORD=x"` or a line of `env` output, all the rest is the value, even a `&`.
        let is_all_value = !self.options.is_cautious
            && self.separator == Separator::Equals
            && !self.name.contains(|c: char| c.is_ascii_lowercase())
            && (self.starts_line() || self.before.ends_with(['\'', '"']));
        let ends = |c: char| c.is_whitespace() || c.is_control() || "\"'`\\".contains(c);
        let length = rest.char_indices().find(|&(at, c)| ends(c) || at >= LONGEST_VALUE);
        let mut value = &rest[..length.map_or(rest.len(), |(at, _)| at)];
        if !is_all_value || rest[value.len()..].starts_with(' ') {
            value = values::before_operators(values::before_next_pair(value));
            let trimmed = value.trim_end_matches([',', '.', '?', ':', '*', ']', '}']);
            value = &value[..trimmed.len().max(mask_length(value))];
        }
        start..start + value.len()
    }

    /// Whether the value is an expression or a type in a program's source.
    fn is_program_text(&self, range: &Range<usize>) -> bool {
        let (value, after) = (&self.rest[range.clone()], &self.rest[range.end..]);
        let name =
            &value[..run_length(value, |byte| byte.is_ascii_alphanumeric() || b"_.:&".contains(&byte))];
        let is_identifier = name == value && !name.contains(|c: char| c.is_ascii_digit());
        let is_variable = self.separator == Separator::Equals && !self.name.contains(char::is_lowercase);
        let is_call = self.rest[name.len()..].starts_with(['(', '[']) && !name.is_empty();
        let is_generic = self.rest[name.len()..].starts_with('<') && self.separator == Separator::Colon;
        let is_argument = blanks_off_end(self.before).ends_with(['(', ',']) || after.starts_with([',', ')']);
        let is_statement = self.separator != Separator::Equals && after.starts_with(';');
        // As in `password: new_password`.
        let is_compound =
            value.starts_with(char::is_lowercase) && value.contains(|c: char| c == '_' || c.is_uppercase());
        let is_reference = value.contains('.')
            || value.eq_ignore_ascii_case(self.name)
            || self.separator != Separator::Equals && is_compound && names::confidence(value).is_some();
        !is_variable
            && (is_call || is_generic || is_identifier && (is_argument || is_statement || is_reference))
    }

    fn starts_line(&self) -> bool {
        let indent = self.before.trim_end_matches([' ', '\t', '+', '-', '>']);
        indent.is_empty() || indent.ends_with('\n')
    }

    /// Whether the pair is alone on its line, as in YAML and unlike in a sentence.
    fn is_whole_line(&self, value: &Range<usize>) -> bool {
        let after = blanks_off(&self.rest[value.end..]);
        self.starts_line() && (after.is_empty() || after.starts_with(['\n', '\r', '#']))
    }
}

fn blanks_off_end(text: &str) -> &str {
    text.trim_end_matches([' ', '\t'])
}
