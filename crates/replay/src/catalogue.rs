//! The counters that the GPU has. The basic ones have the hardware's names, and the derived ones are modelled.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use att_model::formula::Formula;
use att_model::lock;
use att_replay_plan::CallbackForm;
use serde_json::Value;

use crate::capture::{c_string, plan};
use crate::fatal::die;
use crate::status::random_base;

/// Paragraphs of `chips: names`. The names, and which chips have them, are as rocprofiler-sdk 1.3.2 lists them.
const BASIC: &str = include_str!("catalogue/basic.txt");
const DERIVED: &str = include_str!("catalogue/derived.txt");

/// The properties of the GPU that a formula may name.
const CONSTANTS: [&str; 6] =
    ["cu_count", "num_shader_banks", "num_xcc", "simd_count", "simd_per_cu", "wave_front_size"];

pub struct Counter {
    pub id: u64,
    pub name: &'static str,
    pub kind: Kind,
    /// Its name, description, block and expression.
    pub texts: [CString; 4],
}

pub enum Kind {
    /// In this hardware block.
    Basic(&'static str),
    Derived(Formula),
    Constant,
}

/// A name's block, or else its expression, or neither.
type Definitions = BTreeMap<String, (Option<String>, Option<String>)>;

/// What a tool has appended, until the list is read. Then `None`.
static APPENDED: Mutex<Option<String>> = Mutex::new(Some(String::new()));

/// In the order of their names and of their ids.
pub static COUNTERS: LazyLock<Vec<Counter>> = LazyLock::new(|| {
    let mut definitions = built_in();
    if plan().scenario.wheel_sdk {
        let list = read_list();
        definitions.retain(|name, _| list.split_whitespace().any(|word| word == name));
    }
    definitions.extend(appended(&lock(&APPENDED).take().unwrap_or_default()));
    // The SDK has 16 bits for an id.
    let ids = random_base() % 0x8000..;
    ids.zip(definitions)
        .map(|(id, (name, (block, expression)))| Counter::new(id, name, block, expression))
        .collect()
});

impl Counter {
    fn new(id: u64, name: String, block: Option<String>, expression: Option<String>) -> Self {
        let description = Some("Synthetic: the replay runtime models its values");
        let texts = [Some(&*name), description, block.as_deref(), expression.as_deref()];
        let texts = texts.map(|text| c_string(text.unwrap_or_default()));
        let kind = match (expression.as_deref().map(Formula::parse), block) {
            (Some(Ok(formula)), _) => Kind::Derived(formula),
            (Some(Err(cause)), _) => die(&format!("the expression of {name}: {cause}: the SDK would abort")),
            (None, Some(block)) => Kind::Basic(block.leak()),
            (None, None) => Kind::Constant,
        };
        Self { id, name: name.leak(), kind, texts }
    }

    pub fn with_id(id: u64) -> Option<&'static Self> {
        COUNTERS.get(id.checked_sub(COUNTERS.first()?.id)? as usize)
    }

    /// A term of a formula.
    pub fn named(name: &str) -> &'static Self {
        match COUNTERS.binary_search_by_key(&name, |counter| counter.name) {
            Ok(position) => &COUNTERS[position],
            Err(_) => die(&format!("a formula names {name}, which is no counter: the SDK would abort")),
        }
    }

    /// Adds the basic counters that it takes, each after its block.
    pub fn add_needs(&self, needs: &mut BTreeSet<(&'static str, &'static str)>) {
        match &self.kind {
            Kind::Basic(block) => drop(needs.insert((block, self.name))),
            Kind::Derived(formula) => {
                formula.names().into_iter().for_each(|term| Self::named(term).add_needs(needs))
            }
            Kind::Constant => {}
        }
    }

    /// Whether a thread trace on this GPU can hold it.
    pub fn is_traceable(&self) -> bool {
        plan().chip.generation() == 9 && self.name.starts_with("SQ_") && matches!(self.kind, Kind::Basic(_))
    }
}

/// Returns false once the list has been read.
pub fn append(yaml: String) -> bool {
    lock(&APPENDED).as_mut().map(|appended| *appended = yaml).is_some()
}

/// The chip in `basic.txt` whose counters this one has. SDK 1.3.2 has none for gfx1103.
fn family() -> &'static str {
    match plan().chip.version() {
        90_500.. if plan().chip.generation() == 9 => "gfx950",
        90_400..100_000 => "gfx942",
        90_000..100_000 => "gfx90a",
        100_000..110_000 => "gfx1030",
        110_000..=110_002 => "gfx1100",
        110_500..120_000 => "gfx1151",
        120_000.. => "gfx1201",
        _ => "none",
    }
}

/// Whether the SDK has no derived counter of that name for this chip.
fn lacks(name: &str) -> bool {
    let holds = |words: &str, word| words.split(' ').any(|own| own == word);
    let mut lines = DERIVED.lines().filter_map(|line| line.split_once(" lack "));
    lines.any(|(chips, names)| holds(chips, family()) && holds(names, name))
}

fn built_in() -> Definitions {
    let paragraphs = BASIC.split("\n\n").filter_map(|paragraph| paragraph.split_once(':'));
    let own = paragraphs.filter(|(chips, _)| chips.split(' ').any(|chip| chip == family()));
    let recorded = plan().counter_names.iter().filter_map(|name| name.split(':').next());
    // The Compute Profiler's `TCC_HIT[3]` is one instance, and no counter.
    let recorded = recorded.filter(|name| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'));
    let mut definitions = Definitions::new();
    for name in own.flat_map(|(_, names)| names.split_whitespace()).chain(recorded) {
        let block = name.split('_').next().map(|prefix| if prefix == "SQC" { "SQ" } else { prefix });
        definitions.insert(name.to_owned(), (block.map(str::to_owned), None));
        definitions.insert(format!("{name}_sum"), (None, Some(format!("reduce({name},sum)"))));
    }
    if definitions.is_empty() {
        return definitions;
    }
    definitions.extend(CONSTANTS.map(|name| (name.to_owned(), (None, None))));
    // Up to ROCm 7.11, gfx950 has the formulas of gfx942.
    let is_known = |line: &&str| !(plan().scenario.rocm_7_0 && line.contains("TCC_EA0_RDREQ_128B"));
    for (name, expression) in DERIVED.lines().filter(is_known).filter_map(|line| line.split_once(" = ")) {
        let has_terms = |formula: Formula| formula.names().iter().all(|term| definitions.contains_key(*term));
        if !definitions.contains_key(name) && !lacks(name) && Formula::parse(expression).is_ok_and(has_terms)
        {
            definitions.insert(name.to_owned(), (None, Some(expression.to_owned())));
        }
    }
    definitions
}

fn appended(yaml: &str) -> Definitions {
    let mut definitions = Definitions::new();
    if yaml.is_empty() {
        return definitions;
    }
    let document: Value = serde_saphyr::from_str(yaml)
        .unwrap_or_else(|_| die("the extra counters are no YAML: the SDK would throw a C++ exception"));
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    for counter in items(&document["rocprofiler-sdk"]["counters"]) {
        let Some(name) = counter["name"].as_str().filter(|_| !counter["description"].is_null()) else {
            die("an extra counter lacks its name or description: the SDK would throw a C++ exception");
        };
        for definition in items(&counter["definitions"]) {
            if items(&definition["architectures"]).iter().any(|chip| *chip == *plan().chip.gfx_target) {
                let text = |key: &str| definition[key].as_str().map(str::to_owned);
                definitions.insert(name.to_owned(), (text("block"), text("expression")));
            }
        }
    }
    definitions
}

/// The file of counters, for an SDK that has none of its own.
fn read_list() -> String {
    let name =
        if plan().scenario.callback_form == CallbackForm::A { "counter_defs.yaml" } else { "config.yaml" };
    let folder = std::env::var_os("ROCPROFILER_METRICS_PATH");
    let Some(list) = folder.and_then(|folder| std::fs::read_to_string(Path::new(&folder).join(name)).ok())
    else {
        die(&format!("there is no {name} in ROCPROFILER_METRICS_PATH: the SDK would abort"));
    };
    if !(list.contains("rocprofiler-sdk:") && list.contains("counters:")) {
        die(&format!("{name} is no list of counters: the SDK could abort"));
    }
    list
}
