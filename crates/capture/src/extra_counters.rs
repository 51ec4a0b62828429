//! The file of `--extra-counters`. The SDK ends the process at any flaw in it, so it is checked first.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use att_model::formula::Formula;
use att_model::{Code, Error, IoContext, Result, printable};
use serde::Deserialize;

const MOST_BYTES: u64 = 1 << 20;

const SHAPE: &str = "each counter under rocprofiler-sdk: counters: needs a name, a description and definitions, \
                     each with architectures and either an expression, or a block and an event";

/// Definitions of counters that the SDK's own list lacks.
#[derive(Debug, Clone)]
pub struct ExtraCounters {
    /// The file, as the SDK takes it.
    pub yaml: String,
    counters: Vec<Counter>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "rocprofiler-sdk")]
    body: Body,
}

#[derive(Deserialize)]
struct Body {
    counters: Vec<Counter>,
}

#[derive(Debug, Clone, Deserialize)]
struct Counter {
    name: String,
    #[expect(dead_code, reason = "the SDK needs the key")]
    description: String,
    definitions: Vec<Definition>,
}

#[derive(Debug, Clone, Deserialize)]
struct Definition {
    architectures: Vec<String>,
    block: Option<String>,
    event: Option<u64>,
    expression: Option<String>,
}

impl ExtraCounters {
    /// Reads the file, and checks all that needs no SDK.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            .at("read", path)?;
        Self::parse(&bytes)
            .map_err(|error| Error { message: format!("{}: {}", path.display(), error.message), ..error })
    }

    /// The same from the file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > MOST_BYTES {
            return Err(invalid("it has more than 1 MiB"));
        }
        let yaml = String::from_utf8_lossy(att_model::without_bom(bytes)).into_owned();
        let mut options = serde_saphyr::Options::default();
        options.with_snippet = false;
        let document: Document = serde_saphyr::from_str_with_options(&yaml, options)
            .map_err(|cause| invalid(&format!("it is no list of counters: {cause}")).hint(SHAPE))?;
        for counter in &document.body.counters {
            counter.definitions.iter().try_for_each(|definition| definition.check(&counter.name))?;
        }
        Ok(Self { yaml, counters: document.body.counters })
    }

    /// Refuses a formula for this chip that names what `exists` does not know, or that leads back to itself.
    pub fn check_for(&self, chip: &str, exists: impl Fn(&str) -> bool) -> Result<()> {
        let mut unresolved: Vec<(&str, Formula)> = Vec::new();
        for counter in &self.counters {
            let own =
                counter.definitions.iter().filter(|it| it.architectures.iter().any(|name| name == chip));
            let formulas = own.filter_map(|definition| Formula::parse(definition.expression.as_ref()?).ok());
            unresolved.extend(formulas.map(|formula| (&*counter.name, formula)));
        }
        for (name, formula) in &unresolved {
            if let Some(unknown) = formula.names().into_iter().find(|term| !exists(term)) {
                return Err(invalid(&format!(
                    "the extra counter {name} needs `{unknown}`, which {chip} lacks"
                ))
                .hint("take the names from att-launch list"));
            }
        }
        // Each round drops the formulas that rest on none of the others.
        while let Some(&(first, _)) = unresolved.first() {
            let open: std::collections::HashSet<&str> = unresolved.iter().map(|(name, _)| *name).collect();
            let before = unresolved.len();
            unresolved.retain(|(_, formula)| formula.names().iter().any(|term| open.contains(term)));
            if unresolved.len() == before {
                return Err(invalid(&format!("the formula of the extra counter {first} leads in a circle")));
            }
        }
        Ok(())
    }
}

impl Definition {
    fn check(&self, name: &str) -> Result<()> {
        match (&self.expression, &self.block, self.event) {
            (Some(expression), ..) => Formula::parse(expression)
                .map(drop)
                .map_err(|cause| invalid(&format!("the expression of {name} is broken: {cause}"))),
            (None, Some(_), Some(_)) => Ok(()),
            _ => Err(invalid(&format!("a definition of {name} says nothing to count")).hint(SHAPE)),
        }
    }
}

fn invalid(message: &str) -> Error {
    Code::ExtraCountersInvalid.error(printable(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(formulas: &[(&str, &str)]) -> Result<ExtraCounters> {
        let counter = |(name, formula): &(&str, &str)| {
            let definition = format!("{{architectures: [gfx942], expression: '{formula}'}}");
            format!("  - {{name: {name}, description: d, definitions: [{definition}]}}\n")
        };
        let counters: String = formulas.iter().map(counter).collect();
        ExtraCounters::parse(format!("rocprofiler-sdk:\n  counters:\n{counters}").as_bytes())
    }

    #[test]
    fn what_the_sdk_would_die_of_is_refused() {
        let check = |formulas, chip| file(formulas)?.check_for(chip, |name| name.len() == 1);
        assert_eq!(check(&[("A", "B + 1"), ("B", "reduce(C,sum)")], "gfx942"), Ok(()));
        assert_eq!(check(&[("A", "NONE")], "gfx950"), Ok(()));
        assert!(check(&[("A", "NONE")], "gfx942").unwrap_err().message.contains("`NONE`"));
        assert!(check(&[("A", "B"), ("B", "A")], "gfx942").unwrap_err().message.contains("circle"));
        assert!(check(&[("A", "B +")], "gfx942").unwrap_err().message.contains("broken"));
        let undescribed = b"rocprofiler-sdk:\n  counters:\n  - {name: A, definitions: []}";
        assert!(ExtraCounters::parse(undescribed).unwrap_err().message.contains("description"));
    }
}
