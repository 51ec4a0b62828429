//! The formula of a derived counter, in the SDK's language.

/// Far more than any real formula has. It bounds the depth of the tree.
const MOST_TOKENS: usize = 1024;

/// A formula, or a part of one.
#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    /// A literal.
    Number(f64),
    /// A counter or a property of the GPU. `accumulate(NAME, ...)` reads as its name.
    Name(String),
    /// One of `+ - * /`, between two terms.
    Operation(char, Box<Formula>, Box<Formula>),
    /// `reduce(x, ...)`, without the dimensions that it may name.
    Reduce(Reduction, Box<Formula>),
    /// `select(x, ...)`, without its choice of instances.
    Select(Box<Formula>),
}

/// How `reduce` makes one value of a counter's instances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    /// `sum`
    Sum,
    /// `min`
    Min,
    /// `max`
    Max,
    /// `avr`
    Mean,
}

impl Formula {
    /// The error is the cause, as a clause.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut tokens = tokens(text);
        if tokens.len() > MOST_TOKENS {
            return Err("it is too long".to_owned());
        }
        tokens.reverse();
        let mut parser = Parser(tokens);
        let formula = parser.sum()?;
        parser.0.pop().map_or(Ok(formula), |rest| Err(unexpected(Some(rest), "an operator")))
    }

    /// The counters and properties that it names, each once.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Reduce(_, inner) | Self::Select(inner) => inner.names(),
            Self::Operation(_, left, right) => {
                let (mut names, mut others) = (left.names(), right.names());
                others.retain(|name| !names.contains(name));
                names.extend(others);
                names
            }
        }
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '.'
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let word_length = rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word_length.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

fn unexpected(found: Option<&str>, wanted: &str) -> String {
    match found {
        Some(found) => format!("it has `{found}` where {wanted} belongs"),
        None => format!("it ends where {wanted} belongs"),
    }
}

/// The tokens that are left, the next one last.
struct Parser<'a>(Vec<&'a str>);

impl Parser<'_> {
    fn sum(&mut self) -> Result<Formula, String> {
        self.chain(['+', '-'], Self::product)
    }

    fn product(&mut self) -> Result<Formula, String> {
        self.chain(['*', '/'], Self::term)
    }

    fn chain(
        &mut self,
        operators: [char; 2],
        operand: fn(&mut Self) -> Result<Formula, String>,
    ) -> Result<Formula, String> {
        let mut left = operand(self)?;
        while let Some(operator) = operators.into_iter().find(|&operator| self.take(operator)) {
            left = Formula::Operation(operator, left.into(), operand(self)?.into());
        }
        Ok(left)
    }

    fn term(&mut self) -> Result<Formula, String> {
        let inner = match self.0.pop() {
            Some("(") => self.sum()?,
            Some("reduce") => self.reduce()?,
            Some("select") => {
                let counter = self.first_argument()?;
                self.skip_dimensions()?;
                Formula::Select(counter.into())
            }
            Some("accumulate") => {
                let counter = self.first_argument()?;
                let resolution = self.0.pop().map(str::to_uppercase);
                if !matches!(resolution.as_deref(), Some("NONE" | "LOW_RES" | "HIGH_RES")) {
                    return Err(unexpected(resolution.as_deref(), "NONE, LOW_RES or HIGH_RES"));
                }
                counter
            }
            Some(word) if word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') => {
                return Ok(Formula::Name(word.to_owned()));
            }
            other => {
                let number = other.and_then(|word| word.parse().ok());
                return number.map(Formula::Number).ok_or_else(|| unexpected(other, "a name or a number"));
            }
        };
        self.expect(')').map(|()| inner)
    }

    fn reduce(&mut self) -> Result<Formula, String> {
        let counter = self.first_argument()?;
        let reduction = match self.0.pop() {
            Some("sum") => Reduction::Sum,
            Some("min") => Reduction::Min,
            Some("max") => Reduction::Max,
            Some("avr") => Reduction::Mean,
            other => return Err(unexpected(other, "sum, min, max or avr")),
        };
        if self.take(',') {
            self.skip_dimensions()?;
        }
        Ok(Formula::Reduce(reduction, counter.into()))
    }

    fn first_argument(&mut self) -> Result<Formula, String> {
        self.expect('(')?;
        let argument = self.sum()?;
        self.expect(',').map(|()| argument)
    }

    /// Passes over a list such as `[DIMENSION_XCC=[0], DIMENSION_INSTANCE=[1]]`.
    fn skip_dimensions(&mut self) -> Result<(), String> {
        self.expect('[')?;
        let mut depth = 1;
        while depth > 0 {
            match self.0.pop() {
                Some("[") => depth += 1,
                Some("]") => depth -= 1,
                Some(_) => {}
                None => return Err(unexpected(None, "`]`")),
            }
        }
        Ok(())
    }

    fn take(&mut self, symbol: char) -> bool {
        self.0.pop_if(|token| token.starts_with(symbol)).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<(), String> {
        if self.take(symbol) {
            Ok(())
        } else {
            Err(unexpected(self.0.last().copied(), &format!("`{symbol}`")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_gives_its_names_once_and_products_bind_first() {
        let text = "100 * reduce(select(A,[DIMENSION_XCC=[0]]), sum) / (accumulate(B, HIGH_RES) + A)";
        assert_eq!(Formula::parse(text).unwrap().names(), ["A", "B"]);
        assert!(matches!(Formula::parse("1 + 2 * 3"), Ok(Formula::Operation('+', ..))));
        assert!(matches!(Formula::parse("(1 + 2) * 3"), Ok(Formula::Operation('*', ..))));
    }

    #[test]
    fn a_broken_formula_says_where() {
        for (text, cause) in [
            ("A +", "it ends where a name or a number belongs"),
            ("reduce(A, total)", "it has `total` where sum, min, max or avr belongs"),
            ("(A", "it ends where `)` belongs"),
            ("A é", "it has `é` where an operator belongs"),
            (&"(".repeat(100_000), "it is too long"),
        ] {
            assert_eq!(Formula::parse(text).unwrap_err(), cause);
        }
    }
}
