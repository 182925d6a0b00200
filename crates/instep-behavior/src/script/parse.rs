//! Reads a script, and resolves its names.

use std::ops::Range;

use super::{Assignment, Expr, Operator, Prefix, Script};
use crate::port::Slot;
use crate::variable::Number;
use crate::{MAX_SCRIPT_DEPTH, Variable};

/// What a name in a script stands for.
pub(crate) enum Name {
    Constant(i64),
    Variable(Slot),
}

/// The bytes of the script that are wrong, and why.
type Mistake = (Range<usize>, String);

/// Loosest first.
const LEVELS: [&[(&str, Operator)]; 7] = [
    &[("||", Operator::Or)],
    &[("&&", Operator::And)],
    &[
        ("==", Operator::Equal),
        ("!=", Operator::Unequal),
        ("<", Operator::Less),
        ("<=", Operator::AtMost),
        (">", Operator::Greater),
        (">=", Operator::AtLeast),
    ],
    &[("|", Operator::BitOr), ("^", Operator::BitXor)],
    &[("&", Operator::BitAnd)],
    &[("+", Operator::Add), ("-", Operator::Subtract), ("..", Operator::Join)],
    &[("*", Operator::Multiply), ("/", Operator::Divide)],
];
const COMPARISONS: usize = 2;
const ASSIGNMENTS: [(&str, Assignment); 6] = [
    (":=", Assignment::Create),
    ("=", Assignment::Set),
    ("+=", Assignment::Update(Operator::Add)),
    ("-=", Assignment::Update(Operator::Subtract)),
    ("*=", Assignment::Update(Operator::Multiply)),
    ("/=", Assignment::Update(Operator::Divide)),
];
const PREFIXES: [(&str, Prefix); 3] =
    [("-", Prefix::Negate), ("~", Prefix::Complement), ("!", Prefix::Not)];
const PAIRS: [&str; 12] = [":=", "+=", "-=", "*=", "/=", "||", "&&", "==", "!=", "<=", ">=", ".."];

/// Dashes and quotes, as a word processor puts them in.
const PUNCTUATION: std::ops::RangeInclusive<char> = '\u{2010}'..='\u{2027}';

/// Which other characters are letters depends on the compiler's Unicode tables, so all count.
fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || c == '_'
        || !c.is_ascii() && !c.is_whitespace() && !PUNCTUATION.contains(&c)
}

/// The length of the token that `text` starts with.
fn token_length(text: &str) -> usize {
    let mut chars = text.char_indices();
    let Some((_, first)) = chars.next() else { return 0 };
    let end = match first {
        '\'' | '"' => text[1..].find(first).map(|length| length + 2),
        '0'..='9' => {
            let is_exponent =
                |at: usize| text[..at].ends_with(['e', 'E']) && !text[1..].starts_with(['x', 'X']);
            let goes_on = |&(at, c): &(usize, char)| {
                is_word(c)
                    || (c == '.' && !text[at..].starts_with(".."))
                    || ("+-".contains(c) && is_exponent(at))
            };
            chars.find(|next| !goes_on(next)).map(|(at, _)| at)
        }
        _ if is_word(first) || first == '@' => chars.find(|&(_, c)| !is_word(c)).map(|(at, _)| at),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => Some(2),
        _ => Some(first.len_utf8()),
    };
    end.unwrap_or(text.len())
}

struct Parser<'a> {
    text: &'a str,
    token: Range<usize>,
    depth: usize,
    resolve: &'a mut dyn FnMut(&str) -> Name,
}

pub(crate) fn parse(text: &str, resolve: &mut dyn FnMut(&str) -> Name) -> Result<Script, Mistake> {
    let mut parser = Parser { text, token: 0..0, depth: 0, resolve };
    parser.advance();
    let mut statements = vec![parser.expression()?];
    while !parser.token.is_empty() {
        parser.expect(";")?;
        while parser.take(&[(";", ())]).is_some() {}
        if !parser.token.is_empty() {
            statements.push(parser.expression()?);
        }
    }
    Ok(Script(statements))
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        &self.text[self.token.clone()]
    }

    fn advance(&mut self) {
        let rest = self.text[self.token.end..].trim_start();
        let start = self.text.len() - rest.len();
        self.token = start..start + token_length(rest);
    }

    fn take<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let &(_, meaning) = choices.iter().find(|(token, _)| *token == self.peek())?;
        self.advance();
        Some(meaning)
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let cause = match self.peek() {
            "" => format!("expected {wanted}, but the script ends"),
            "%" => "scripts have no `%`".to_owned(),
            found => format!("expected {wanted}, found `{found}`"),
        };
        (self.token.clone(), cause)
    }

    fn expect(&mut self, token: &str) -> Result<(), Mistake> {
        self.take(&[(token, ())]).ok_or_else(|| self.unexpected(&format!("`{token}`")))
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Expr, Mistake>) -> Result<Expr, Mistake> {
        if self.depth == MAX_SCRIPT_DEPTH {
            return Err((
                self.token.clone(),
                format!("the script nests more than {MAX_SCRIPT_DEPTH} deep"),
            ));
        }
        self.depth += 1;
        let expr = parse(self);
        self.depth -= 1;
        expr
    }

    fn expression(&mut self) -> Result<Expr, Mistake> {
        let start = self.token.start;
        let mut left = self.level(0)?;
        if self.take(&[("?", ())]).is_some() {
            let then = self.nested(Self::expression)?;
            self.expect(":")?;
            left = Expr::Choose(Box::new([left, then, self.nested(Self::expression)?]));
        }
        let end = self.token.start;
        match (self.take(&ASSIGNMENTS), left) {
            (None, left) => Ok(left),
            (Some(how), Expr::Read(slot)) => {
                Ok(Expr::Assign(slot, how, Box::new(self.nested(Self::expression)?)))
            }
            (Some(_), _) => Err((start..end, "only a variable can be assigned to".to_owned())),
        }
    }

    fn level(&mut self, level: usize) -> Result<Expr, Mistake> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let (first, mut rest) = (self.level(level + 1)?, Vec::new());
        while let Some(operator) = self.take(operators) {
            rest.push((operator, self.level(level + 1)?));
        }
        Ok(match level {
            _ if rest.is_empty() => first,
            COMPARISONS => Expr::Comparisons(Box::new(first), rest),
            _ => Expr::Chain(Box::new(first), rest),
        })
    }

    fn operand(&mut self) -> Result<Expr, Mistake> {
        if let Some(prefix) = self.take(&PREFIXES) {
            return Ok(Expr::Prefix(prefix, Box::new(self.nested(Self::operand)?)));
        }
        if self.take(&[("(", ())]).is_some() {
            let inner = self.nested(Self::expression)?;
            return self.expect(")").map(|()| inner);
        }
        let (token, place) = (self.peek(), self.token.clone());
        let expr = match token.chars().next() {
            Some(quote @ ('\'' | '"')) => match token[1..].strip_suffix(quote) {
                Some(text) => Expr::Literal(Variable::Text(text.to_owned())),
                None => return Err((place, format!("this text has no closing {quote}"))),
            },
            Some('0'..='9') if Number::parse(token).is_some() => {
                Expr::Literal(Variable::literal(token, Number::parse))
            }
            Some('0'..='9') => {
                return Err((
                    place,
                    format!("`{token}` is not a 64-bit integer, or a real within ±2147483647"),
                ));
            }
            _ if token == "true" || token == "false" => {
                Expr::Literal(Variable::Whole((token == "true").into()))
            }
            Some(first) if is_word(first) || (first == '@' && token.len() > 1) => {
                match (self.resolve)(token) {
                    Name::Constant(value) => Expr::Literal(Variable::Whole(value)),
                    Name::Variable(slot) => Expr::Read(slot),
                }
            }
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        Ok(expr)
    }
}
