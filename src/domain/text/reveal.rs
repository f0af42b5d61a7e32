//! Makes all of an approval's text visible, so that what the person reads is what they allow.

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

use super::spell_out;

/// A wider gap can push the rest of a line off a phone's screen.
const MOST_BLANK_COLUMNS: usize = 32;
const TAB_COLUMNS: usize = 4;
const MOST_BLANK_LINES: usize = 2;
/// Symbols that are drawn as nothing: the empty Braille cell, the object mark and the null note head.
const BLANK_SYMBOLS: [char; 3] = ['\u{2800}', '\u{fffc}', '\u{1d159}'];

/// Spells out invisible and reordering characters, as in `\u{202e}`, and replaces long gaps with a count.
pub fn reveal(text: &str) -> String {
    count_blanks(&spell_out(text, is_invisible))
}

fn is_invisible(c: char) -> bool {
    use GeneralCategory::*;
    // Direction marks and tag characters are of the format category, and variation selectors are ignorable.
    !c.is_ascii()
        && (CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
            || BLANK_SYMBOLS.contains(&c)
            || matches!(
                CodePointMapData::<GeneralCategory>::new().get(c),
                Format | SpaceSeparator | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned
            ))
}

fn count_blanks(text: &str) -> String {
    let is_blank = |c: char| matches!(c, ' ' | '\t' | '\n');
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(is_blank) {
        let after = rest[start..].trim_start_matches(is_blank);
        let gap = &rest[start..rest.len() - after.len()];
        shown += &rest[..start];
        let blank_lines = gap.matches('\n').count().saturating_sub(1);
        if blank_lines > MOST_BLANK_LINES {
            shown += &format!("\n[{blank_lines} blank lines]\n");
            push_gap(gap.rsplit('\n').next().unwrap_or_default(), &mut shown);
        } else {
            gap.split_inclusive('\n').for_each(|line| push_gap(line, &mut shown));
        }
        rest = after;
    }
    shown + rest
}

fn push_gap(gap: &str, shown: &mut String) {
    let blanks = gap.trim_end_matches('\n');
    let tabs = blanks.matches('\t').count();
    if blanks.len() - tabs + tabs * TAB_COLUMNS <= MOST_BLANK_COLUMNS {
        return shown.push_str(gap);
    }
    let what = if tabs == 0 { "spaces" } else { "blanks" };
    *shown += &format!(" [{} {what}] {}", blanks.len(), &gap[blanks.len()..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_characters_of_every_kind_are_spelled_out() {
        let invisible = "\u{a0}\u{ad}\u{34f}\u{61c}\u{115f}\u{180e}\u{2003}\u{200b}\u{200d}\u{2028}\u{202e}\u{2060}\
                         \u{2066}\u{2800}\u{3000}\u{3164}\u{fe0f}\u{feff}\u{fff9}\u{e0041}\u{e0100}\u{85}\u{1b}";
        for c in invisible.chars() {
            assert_eq!(reveal(&format!("a{c}b")), format!("a\\u{{{:x}}}b", u32::from(c)));
        }
    }

    #[test]
    fn ordinary_text_stays() {
        let text = "café 日本語 שלום 🚀\n\n\n\tif x:\n        y  # z\n";
        assert_eq!(reveal(text), text);
    }

    #[test]
    fn long_gaps_are_counted() {
        assert_eq!(reveal(&format!("ls{}; rm", " ".repeat(17_000))), "ls [17000 spaces] ; rm");
        assert_eq!(reveal(&format!("ls{}rm", " \t".repeat(10))), "ls [20 blanks] rm");
        assert_eq!(reveal(&format!("ls{}  rm", " \n".repeat(90))), "ls\n[89 blank lines]\n  rm");
    }
}
