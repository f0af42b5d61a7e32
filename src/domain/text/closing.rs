//! Finds the question with which a message ends.

/// A longer ending is not worth moving to the top of a card.
const LONGEST: usize = 600;

/// Splits `message` into what comes before its closing question, and that question with any list of
/// options under it.
pub fn closing_question(message: &str) -> Option<(&str, &str)> {
    let message = message.trim_end();
    let is_option = |line: &str| {
        let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        line.trim().is_empty() || ["- ", "* ", ". ", ") "].iter().any(|mark| rest.starts_with(mark))
    };
    let mut start = message.len();
    let line = message.split_inclusive('\n').rev().find(|line| {
        start -= line.len();
        !is_option(line)
    })?;
    // A short remark often follows, as in "Shall I publish it? It cannot be undone."
    let mut marks = line.match_indices(['?', '？', '؟']).map(|(at, mark)| (at, &line[at + mark.len()..]));
    let (mark, _) = marks.find(|(at, rest)| {
        let is_in_code = line[..*at].matches('`').count() % 2 == 1;
        !is_in_code && !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
    })?;
    // A sentence is taken out of its line only where that cannot split a bold or italic span.
    let sentence = line[..mark].rfind(". ").filter(|&at| !line[..at].contains(['*', '_', '`']));
    let (before, question) = message.split_at(start + sentence.map_or(0, |at| at + 2));
    (question.len() <= LONGEST).then(|| (before.trim_end(), question))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_question_is_found_with_its_options() {
        for (before, gap, question) in [
            ("Done.", "\n\n", "Shall I publish it?"),
            ("All tests pass.", " ", "Shall I publish it? It cannot be undone."),
            ("Two ways.", "\n\n", "**Which do you want?**\n\n1. Rebase\n2. Merge"),
            ("", "", "公開しますか？"),
        ] {
            assert_eq!(closing_question(&format!("{before}{gap}{question}\n")), Some((before, question)));
        }
        for message in ["Why? Because.\n\nDone.", "See https://a.example/?b=1", "Use `a ? b : c`", "- a?", ""]
        {
            assert_eq!(closing_question(message), None, "{message}");
        }
    }
}
