//! The grammar of JSON. Nothing here is generic, so its code exists once.

use super::{JsonError, float};

/// As in serde_json. It bounds recursion, so it does not apply to a value that is only skipped.
const MAX_DEPTH: u8 = 127;

type Result<T> = std::result::Result<T, JsonError>;

pub(super) enum Number {
    Natural(u64),
    Negative(i64),
    Float(f64),
}

pub(super) struct Scanner<'a> {
    json: &'a str,
    at: usize,
    depth: u8,
    /// Whether an array or object has just been opened, so that no comma comes next.
    is_first: bool,
    has_line_break: bool,
    /// Holds a string that had escapes, or a value that had line breaks.
    scratch: String,
    /// What closes each array or object that is being skipped.
    brackets: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(json: &'a str) -> Self {
        Self {
            json,
            at: 0,
            depth: 0,
            is_first: false,
            has_line_break: false,
            scratch: String::new(),
            brackets: Vec::new(),
        }
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    fn byte(&self) -> u8 {
        if self.at < self.json.len() { self.json.as_bytes()[self.at] } else { 0 }
    }

    #[inline(always)]
    fn since(&self, start: usize) -> &'a str {
        self.json.get(start..self.at).unwrap_or("")
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> u8 {
        match self.byte() {
            byte @ b'!'.. => byte,
            _ => self.skip_space(),
        }
    }

    fn skip_space(&mut self) -> u8 {
        loop {
            match self.byte() {
                b' ' | b'\t' => {}
                b'\n' | b'\r' => self.has_line_break = true,
                other => return other,
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.byte() == byte;
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn require(&mut self, byte: u8, name: &str) -> Result<()> {
        if self.peek() != byte {
            return Err(JsonError::expected(name));
        }
        self.at += 1;
        Ok(())
    }

    /// Takes `null`, `true` or `false` if it comes next.
    pub(super) fn word(&mut self, word: &str) -> bool {
        let is_next = word.as_bytes().first() == Some(&self.peek())
            && self.json.get(self.at..).is_some_and(|rest| rest.starts_with(word));
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    pub(super) fn end(&mut self) -> Result<()> {
        self.peek();
        if self.at == self.json.len() { Ok(()) } else { Err(JsonError::expected("the end")) }
    }

    pub(super) fn boolean(&mut self) -> Result<bool> {
        let is_true = self.word("true");
        if is_true || self.word("false") {
            Ok(is_true)
        } else {
            Err(JsonError::expected("a boolean"))
        }
    }

    /// Enters an array or an object.
    pub(super) fn open(&mut self, bracket: u8) -> Result<()> {
        if self.depth == MAX_DEPTH {
            return Err(JsonError::expected("fewer levels of nesting"));
        }
        self.depth += 1;
        self.is_first = true;
        self.require(bracket, if bracket == b'[' { "an array" } else { "an object" })
    }

    /// Whether the open array or object has another item. If not, it is left.
    pub(super) fn has_item(&mut self, bracket: u8) -> Result<bool> {
        let has_item = self.next_item(bracket)?;
        self.depth -= u8::from(!has_item);
        Ok(has_item)
    }

    #[inline(always)]
    fn next_item(&mut self, bracket: u8) -> Result<bool> {
        let is_first = std::mem::take(&mut self.is_first);
        if self.peek() == bracket {
            self.at += 1;
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(JsonError::expected("a comma or a closing bracket"))
        }
    }

    /// The next key of the open object. If there is none, it is left.
    pub(super) fn key(&mut self) -> Result<Option<&str>> {
        if !self.has_item(b'}')? {
            return Ok(None);
        }
        let literal = self.unescape()?;
        self.require(b':', "a colon")?;
        Ok(Some(literal.unwrap_or(&self.scratch)))
    }

    pub(super) fn string(&mut self) -> Result<&str> {
        Ok(self.unescape()?.unwrap_or(&self.scratch))
    }

    /// Reads a string, and returns it unless it had escapes and so is in `scratch`.
    fn unescape(&mut self) -> Result<Option<&'a str>> {
        self.require(b'"', "a string")?;
        let mut run = self.plain_run();
        if self.eat(b'"') {
            return Ok(Some(run));
        }
        self.scratch.clear();
        loop {
            self.scratch.push_str(run);
            if self.eat(b'"') {
                return Ok(None);
            }
            let character = self.escape()?;
            self.scratch.push(character);
            run = self.plain_run();
        }
    }

    /// Takes a string's text up to the next quote, backslash or control character.
    #[inline(always)]
    fn plain_run(&mut self) -> &'a str {
        let start = self.at;
        self.skip_plain_run();
        self.since(start)
    }

    fn skip_plain_run(&mut self) {
        const ONES: u64 = u64::from_ne_bytes([1; 8]);
        let mut rest = &self.json.as_bytes()[self.at..];
        // Eight bytes at a time: subtracting sets the top bit of a byte that is below the bound.
        while let Some((word, after)) = rest.split_first_chunk() {
            let word = u64::from_le_bytes(*word);
            let (quotes, backslashes) = (word ^ (ONES * 0x22), word ^ (ONES * 0x5c));
            let below = word.wrapping_sub(ONES * 0x20)
                | quotes.wrapping_sub(ONES)
                | backslashes.wrapping_sub(ONES);
            let stops = below & !word & (ONES << 7);
            if stops != 0 {
                self.at = self.json.len() - rest.len() + stops.trailing_zeros() as usize / 8;
                return;
            }
            rest = after;
        }
        self.at = self.json.len() - rest.len();
        while !matches!(self.byte(), b'"' | b'\\' | ..b' ') {
            self.at += 1;
        }
    }

    fn escape(&mut self) -> Result<char> {
        if let Some(unit) = self.code_unit(self.at) {
            self.at += r"\u0000".len();
            let mut code = unit;
            if let (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) = (unit, self.code_unit(self.at)) {
                self.at += r"\u0000".len();
                code = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
            }
            return Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        let character = match (self.eat(b'\\'), self.byte()) {
            (true, byte @ (b'"' | b'\\' | b'/')) => byte,
            (true, b'b') => 8,
            (true, b'f') => 12,
            (true, b'n') => b'\n',
            (true, b'r') => b'\r',
            (true, b't') => b'\t',
            _ => return Err(JsonError::expected("the rest of a string")),
        };
        self.at += 1;
        Ok(character.into())
    }

    fn code_unit(&self, at: usize) -> Option<u32> {
        let [b'\\', b'u', digits @ ..] = self.json.as_bytes().get(at..at + 6)? else { return None };
        digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)?))
    }

    pub(super) fn number(&mut self) -> Result<Number> {
        let literal = self.number_literal()?;
        let digits = literal.strip_prefix('-');
        match (digits.unwrap_or(literal).parse::<u64>(), digits) {
            (Ok(natural), None) => Ok(Number::Natural(natural)),
            (Ok(size @ 1..=0x8000_0000_0000_0000), _) => {
                Ok(Number::Negative(size.wrapping_neg() as i64))
            }
            _ => match float::parse(literal) {
                float if float.is_finite() => Ok(Number::Float(float)),
                _ => Err(JsonError::expected("a smaller number")),
            },
        }
    }

    fn number_literal(&mut self) -> Result<&'a str> {
        self.peek();
        let start = self.at;
        self.eat(b'-');
        let mut is_valid = self.eat(b'0') || self.digits();
        if self.eat(b'.') {
            is_valid &= self.digits();
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _sign = self.eat(b'+') || self.eat(b'-');
            is_valid &= self.digits();
        }
        if is_valid { Ok(self.since(start)) } else { Err(JsonError::expected("a number")) }
    }

    fn digits(&mut self) -> bool {
        let start = self.at;
        while self.byte().is_ascii_digit() {
            self.at += 1;
        }
        self.at > start
    }

    /// Checks the next value, and returns it as it was written, less its line breaks.
    pub(super) fn raw(&mut self) -> Result<&str> {
        self.peek();
        let start = self.at;
        self.has_line_break = false;
        self.skip()?;
        if !self.has_line_break {
            return Ok(self.since(start));
        }
        self.scratch = self.since(start).into();
        self.scratch.retain(|character| !matches!(character, '\n' | '\r'));
        Ok(&self.scratch)
    }

    fn skip(&mut self) -> Result<()> {
        self.brackets.clear();
        loop {
            match self.peek() {
                b'"' => self.skip_string()?,
                opening @ (b'[' | b'{') => {
                    self.brackets.push(if opening == b'[' { b']' } else { b'}' });
                    (self.at, self.is_first) = (self.at + 1, true);
                }
                b'-' | b'0'..=b'9' => drop(self.number_literal()?),
                _ if self.word("null") || self.word("true") || self.word("false") => {}
                _ => return Err(JsonError::expected("a value")),
            }
            while let Some(&bracket) = self.brackets.last()
                && !self.next_item(bracket)?
            {
                self.brackets.pop();
            }
            match self.brackets.last() {
                None => return Ok(()),
                Some(b'}') => self.skip_string().and_then(|()| self.require(b':', "a colon"))?,
                Some(_) => {}
            }
        }
    }

    fn skip_string(&mut self) -> Result<()> {
        self.require(b'"', "a string")?;
        loop {
            self.skip_plain_run();
            if self.eat(b'"') {
                return Ok(());
            }
            self.escape()?;
        }
    }
}
