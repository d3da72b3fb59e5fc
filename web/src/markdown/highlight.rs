//! A small highlighter: comments, strings, numbers, keywords, calls and types.

/// One list for all languages. A stray match costs a colour; a list for each would cost kilobytes.
const KEYWORDS: &str = "and as async await break case catch class const continue def default defer \
    del do done elif else end enum esac except export extends false False fi final finally fn for \
    from func function if impl implements import in interface is lambda let loop match mod mut \
    namespace new nil None not null or package pass private protected pub public raise return self \
    static struct super switch then this throw trait true True try type typeof undefined unsafe \
    use using val var void when where while with yield";

const SQL_KEYWORDS: &str = "alter and as by create delete distinct drop from group having in index \
    inner insert into is join key left limit not null on or order primary select set table union \
    update values where with";

struct Syntax {
    line_comment: &'static str,
    block_comment: Option<(&'static str, &'static str)>,
    quotes: &'static [&'static str],
    is_sql: bool,
}

impl Syntax {
    fn of(language: &str) -> Option<Self> {
        let c_like = Self {
            line_comment: "//",
            block_comment: Some(("/*", "*/")),
            quotes: &["\"", "'", "`"],
            is_sql: false,
        };
        Some(match language.to_ascii_lowercase().as_str() {
            "" | "text" | "txt" | "plain" | "plaintext" | "markdown" | "md" | "diff" => {
                return None;
            }
            // An apostrophe is more often a lifetime than a character.
            "rust" | "rs" => Self { quotes: &["\""], ..c_like },
            "python" | "py" | "ruby" | "rb" | "sh" | "bash" | "shell" | "zsh" | "console"
            | "yaml" | "yml" | "toml" | "r" | "perl" | "dockerfile" | "makefile" | "elixir" => {
                Self {
                    line_comment: "#",
                    block_comment: None,
                    quotes: &["\"\"\"", "\"", "'"],
                    ..c_like
                }
            }
            "sql" => Self { line_comment: "--", is_sql: true, ..c_like },
            "lua" | "haskell" | "hs" => Self { line_comment: "--", ..c_like },
            "html" | "xml" | "svg" => {
                Self { block_comment: Some(("<!--", "-->")), quotes: &["\""], ..c_like }
            }
            _ => c_like,
        })
    }

    /// The class and length of the token at the start of `code`, which is not empty.
    fn token(&self, code: &str) -> (Option<&'static str>, usize) {
        if code.starts_with(self.line_comment) {
            return (Some("comment"), code.find('\n').unwrap_or(code.len()));
        }
        if let Some((_, end)) = self.block_comment.filter(|(start, _)| code.starts_with(start)) {
            return (Some("comment"), code.find(end).map_or(code.len(), |at| at + end.len()));
        }
        if let Some(quote) = self.quotes.iter().find(|quote| code.starts_with(**quote)) {
            return (Some("string"), string_length(code, quote));
        }
        match code.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(code.len()) {
            0 => (None, code.chars().next().map_or(1, char::len_utf8)),
            length => (self.word_class(&code[..length], &code[length..]), length),
        }
    }

    fn word_class(&self, word: &str, rest: &str) -> Option<&'static str> {
        let is_keyword = match self.is_sql {
            true => SQL_KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word)),
            false => KEYWORDS.split(' ').any(|keyword| keyword == word),
        };
        match word.as_bytes()[0] {
            b'0'..=b'9' => Some("number"),
            _ if is_keyword => Some("keyword"),
            _ if rest.starts_with('(') || rest.starts_with("!(") => Some("call"),
            b'A'..=b'Z' => Some("type"),
            _ => None,
        }
    }
}

/// A string that is never closed ends with its line, unless its kind of quote may span lines.
fn string_length(code: &str, quote: &str) -> usize {
    let spans_lines = matches!(quote, "`" | "\"\"\"");
    let mut letters = code.char_indices().skip(quote.len());
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            '\n' if !spans_lines => return at,
            _ if code[at..].starts_with(quote) => return at + quote.len(),
            _ => {}
        }
    }
    code.len()
}

/// Cuts `code` into runs, each with the CSS class of its colour if it has one.
pub(super) fn highlight<'a>(language: &str, code: &'a str) -> Vec<(Option<&'static str>, &'a str)> {
    let Some(syntax) = Syntax::of(language) else { return vec![(None, code)] };
    let mut runs: Vec<(Option<&str>, &str)> = Vec::new();
    let mut at = 0;
    while at < code.len() {
        let (class, length) = syntax.token(&code[at..]);
        let start = at - runs.pop_if(|last| last.0 == class).map_or(0, |last| last.1.len());
        at += length;
        runs.push((class, &code[start..at]));
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::highlight;

    fn coloured<'a>(language: &str, code: &'a str) -> Vec<(&'static str, &'a str)> {
        let runs = highlight(language, code).into_iter();
        runs.filter_map(|(class, text)| Some((class?, text))).collect()
    }

    #[test]
    fn each_language_has_its_own_comments_and_quotes() {
        assert_eq!(
            coloured("rust", r#"fn f(x: &'a T) { "\"//" } // 1"#),
            [
                ("keyword", "fn"),
                ("call", "f"),
                ("type", "T"),
                ("string", r#""\"//""#),
                ("comment", "// 1")
            ]
        );
        assert_eq!(
            coloured("py", "7 // 'a' # b"),
            [("number", "7"), ("string", "'a'"), ("comment", "# b")]
        );
        assert_eq!(coloured("text", "if 1"), []);
    }

    #[test]
    fn code_cut_anywhere_keeps_every_character() {
        let code = "/* é */ \"\"\"日\\本\"\"\" 'x\n`😀\\` <!-- # -- 0x1F_é";
        for language in ["js", "python", "sql", "html", "rust", ""] {
            for (end, _) in code.char_indices() {
                let runs = highlight(language, &code[..end]);
                assert_eq!(runs.iter().map(|run| run.1).collect::<String>(), code[..end]);
            }
        }
    }
}
