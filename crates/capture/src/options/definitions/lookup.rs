//! From any spelling of an option to its definition.

use att_model::{Code, Result, printable};

use super::table::DEFINITIONS;
use super::unsupported::unsupported;
use super::{Definition, VARIABLE_PREFIX};

impl Definition {
    /// The option that a key, flag or variable names, in any letter case.
    pub fn find(spelling: &str) -> Result<&'static Self> {
        let flag = flag_form(spelling);
        if let Some(definition) =
            DEFINITIONS.iter().find(|definition| definition.flags().any(|own| own == flag))
        {
            return Ok(definition);
        }
        if let Some(advice) = unsupported(&flag) {
            let message = format!("rocprofv3's option `{spelling}` is not supported");
            return Err(Code::UnsupportedOption.error(message).hint(advice));
        }
        let hint = match Self::closest(&flag) {
            Some(near) if spelling.starts_with(VARIABLE_PREFIX) => {
                format!("did you mean {}?", near.variable())
            }
            Some(near) => format!("did you mean {}?", near.key),
            None => "att-launch env --help lists the options".to_owned(),
        };
        Err(Code::UnknownOption.error(format!("`{}` names no option", printable(spelling))).hint(hint))
    }

    fn closest(flag: &str) -> Option<&'static Self> {
        let flag: String = flag.chars().take(64).collect();
        let likeness = |definition: &Self| {
            definition.flags().map(|own| strsim::jaro_winkler(&own, &flag)).fold(0.0, f64::max)
        };
        let best = DEFINITIONS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        best.filter(|definition| likeness(definition) > 0.85)
    }

    fn flags(&self) -> impl Iterator<Item = String> {
        [self.flag(), self.key_as_flag()]
            .into_iter()
            .chain(self.aliases.iter().map(|&alias| alias.to_owned()))
    }
}

/// `ROCP_ATT_TARGET_CU`, `target_cu` and `--target-cu` all become `target-cu`.
pub(super) fn flag_form(spelling: &str) -> String {
    let spelling = spelling.trim();
    let key = spelling.strip_prefix(VARIABLE_PREFIX).unwrap_or(spelling);
    key.trim_start_matches('-').to_lowercase().replace('_', "-")
}
