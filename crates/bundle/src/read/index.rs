//! `filenames.json`: which files a UI folder has.

use std::path::{Component, Path};

use crate::names;
use att_model::{Code, Result, WaveKey};

use crate::json::{Scan, Scanner, parse_file};

/// A wave, as the index lists it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WaveFile {
    /// Which wave.
    pub key: WaveKey,
    /// The name of its file.
    pub name: String,
    /// When it began.
    pub begin: i64,
    /// When it ended.
    pub end: i64,
}

/// The content of `filenames.json`.
#[derive(Debug, Default)]
pub(crate) struct Index {
    pub version: Option<String>,
    pub gfxip: Option<u8>,
    /// `None` if the key is absent.
    pub counter_names: Option<Vec<String>>,
    /// Ascending by key.
    pub waves: Vec<WaveFile>,
    /// Shader engine and file name.
    pub shader_data: Vec<(u32, String)>,
    pub other_simd: Vec<(u32, String)>,
    /// Its listing counts PC samples, and there is no thread trace.
    samples_only: bool,
    /// It has a key that only rocprofv2 wrote.
    legacy: bool,
}

impl Index {
    pub fn read(folder: &Path) -> Result<Self> {
        let index = parse_file(&folder.join(names::INDEX), Self::parse)?;
        if index.legacy && index.version.is_none() {
            let message = format!(
                "{} is in the legacy format of rocprofv2, which has no addresses and other columns",
                folder.display()
            );
            return Err(Code::BundleLegacy.error(message).hint("trace the kernel again with att-launch"));
        }
        if index.samples_only {
            let message = format!("{} holds PC samples, not a thread trace", folder.display());
            return Err(Code::PcSamples.error(message).hint("ROCprof Compute Viewer shows them"));
        }
        Ok(index)
    }

    pub fn parse(json: &mut Scanner<'_>) -> Scan<Self> {
        let mut index = Self::default();
        let mut waves = None;
        json.object(|json, key| {
            match key {
                "version" => index.version = json.value()?,
                "pc_sampling" => index.samples_only = json.value::<Option<bool>>()? == Some(true),
                "gfxip" => index.gfxip = json.value()?,
                "counter_names" => index.counter_names = Some(json.value::<Option<_>>()?.unwrap_or_default()),
                "wave_filenames" => waves = Some(wave_files(json)?),
                "shaderdata_filenames" => index.shader_data = engine_files(json)?,
                "other_simd_filenames" => index.other_simd = engine_files(json)?,
                _ => {
                    index.legacy |= key == "se_filenames";
                    json.skip()?;
                }
            }
            Ok(())
        })?;
        index.waves = json.required("wave_filenames", waves)?;
        index.samples_only &= index.waves.is_empty();
        index.waves.sort_by_key(|wave| wave.key);
        // A file that is listed many times would cost that many readings.
        let batches = index.shader_data.iter().chain(&index.other_simd).map(|(_, name)| name);
        let mut files: Vec<_> = index.waves.iter().map(|wave| &wave.name).chain(batches).collect();
        files.sort_unstable();
        if let Some(pair) = files.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(json.flaw(format!("{} is listed twice", pair[0])));
        }
        if let Some(pair) = index.waves.windows(2).find(|pair| pair[0].key == pair[1].key) {
            return Err(json.flaw(format!("the wave {} is listed twice", pair[0].key)));
        }
        Ok(index)
    }

    /// The waves as a decoder would give them: by engine, then by their end, a slot's by number.
    pub fn stream_order(&self) -> Vec<&WaveFile> {
        let slot = |wave: &WaveFile| WaveKey { number: 0, ..wave.key };
        let mut ordered = Vec::new();
        for waves in self.waves.chunk_by(|a, b| slot(a) == slot(b)) {
            let mut end = i64::MIN;
            for wave in waves {
                end = end.max(wave.end);
                ordered.push((end, wave));
            }
        }
        ordered.sort_by_key(|(end, wave)| (wave.key.shader_engine, *end));
        ordered.into_iter().map(|(_, wave)| wave).collect()
    }
}

/// The counters' names in the index of a UI folder, if that can be read.
pub fn counter_names(ui_folder: &Path) -> Option<Vec<String>> {
    Index::read(ui_folder).ok()?.counter_names
}

/// Whether `name`, joined to a folder, names an entry of that very folder.
pub(crate) fn is_file_name(name: &str) -> bool {
    !name.contains(['/', '\0']) && matches!(Path::new(name).components().next(), Some(Component::Normal(_)))
}

fn wave_files(json: &mut Scanner<'_>) -> Scan<Vec<WaveFile>> {
    let mut waves = Vec::new();
    json.numbered(|json, shader_engine| {
        json.numbered(|json, simd| {
            json.numbered(|json, slot| {
                json.numbered(|json, number| {
                    let (name, [begin, end]) = entry(json)?;
                    waves.push(WaveFile {
                        key: WaveKey { shader_engine, simd, slot, number },
                        name,
                        begin,
                        end,
                    });
                    Ok(())
                })
            })
        })
    })?;
    Ok(waves)
}

fn engine_files(json: &mut Scanner<'_>) -> Scan<Vec<(u32, String)>> {
    let mut files = Vec::new();
    json.numbered(|json, engine| json.list(|json| entry(json).map(|(name, _)| files.push((engine, name)))))?;
    Ok(files)
}

/// `[file, begin, end]`.
fn entry(json: &mut Scanner<'_>) -> Scan<(String, [i64; 2])> {
    let (mut name, mut span) = (String::new(), [0; 2]);
    let found = json.columns(3, |json, column| match column {
        0 => json.value().map(|value| name = value),
        _ => json.integer().map(|value| span[column - 1] = value),
    })?;
    if found < 3 {
        return Err(json.flaw("an entry must be [file, begin, end]"));
    }
    if !is_file_name(&name) {
        return Err(json.flaw(format!("`{name}` is not the name of a file in this folder")));
    }
    Ok((name, span))
}
