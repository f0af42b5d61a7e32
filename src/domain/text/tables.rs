//! Pads the cells of Markdown tables, so that their columns line up in a fixed-width font.

use unicode_width::UnicodeWidthStr;

use super::markdown;

/// A wider table wraps on any screen, and padding would only make that worse.
const WIDEST: usize = 100;

pub fn align_tables(source: &str) -> String {
    let (mut aligned, mut copied) = (String::new(), 0);
    for table in markdown::tables(source) {
        let text = source[table.clone()].trim_end();
        aligned += &source[copied..table.start];
        aligned += align(text).as_deref().unwrap_or(text);
        copied = table.start + text.len();
    }
    aligned + &source[copied..]
}

fn align(table: &str) -> Option<String> {
    let rows: Vec<_> = table.lines().map(cells).collect();
    let columns = rows.first()?.len();
    // A row with more cells has a pipe in its text, as a command may. That must stay as it was written.
    if rows.iter().any(|row| row.len() != columns) || table.contains("\\|") {
        return None;
    }
    let content = || rows.iter().enumerate().filter(|(index, _)| *index != 1).map(|(_, row)| row);
    let widths: Vec<_> =
        (0..columns).map(|at| content().map(|row| row[at].width()).max().unwrap_or(0).max(1)).collect();
    let line = |(index, row): (usize, &Vec<&str>)| {
        let pad = |((cell, rule), width): ((&&str, &&str), &usize)| match " "
            .repeat(width.saturating_sub(cell.width()))
        {
            _ if index == 1 => "-".repeat(*width),
            room if rule.ends_with(':') && !rule.starts_with(':') => format!("{room}{cell}"),
            room => format!("{cell}{room}"),
        };
        format!("| {} |", row.iter().zip(&rows[1]).zip(&widths).map(pad).collect::<Vec<_>>().join(" | "))
    };
    (widths.iter().sum::<usize>() + 3 * columns <= WIDEST)
        .then(|| rows.iter().enumerate().map(line).collect::<Vec<_>>().join("\n"))
}

fn cells(row: &str) -> Vec<&str> {
    let row = row.trim();
    let row = row.strip_prefix('|').unwrap_or(row);
    row.strip_suffix('|').unwrap_or(row).split('|').map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_padded_and_nothing_else_changes() {
        let code = "```\n|a|b|\n|-|-|\n|ccc|d|\n```";
        assert_eq!(
            align_tables(&format!("Results\n\n|Suite|ms|\n|---|--:|\n|単体|5|\n|end to end|120|\n\n{code}")),
            format!(
                "Results\n\n| Suite      |  ms |\n| ---------- | --- |\n| 単体       |   5 |\n| end to end | 120 |\n\n{code}"
            )
        );
        let piped = "|a|b|\n|-|-|\n|`ls|wc`|d|";
        assert_eq!(align_tables(piped), piped);
    }
}
