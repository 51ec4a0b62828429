//! Tables as CSV, or together in one JSON object.

mod content;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use att_formats::OutputSet;
use att_formats::table::{Syntax, TableWriter};
use att_model::{IoContext, Result};

use self::content::Content;
use crate::excerpt::{Excerpt, LoopsAndWaits};
use crate::layout::SCHEMA_VERSION;
use crate::walk::{Dispatch, Sink};
use crate::{Format, Request, Summary};

/// The tables that are being written. Those of a JSON file grow side by side in spool files.
#[derive(Debug)]
pub struct Tables {
    file: File,
    path: PathBuf,
    syntax: Syntax,
    tables: Vec<Content>,
}

impl Tables {
    pub fn new(request: &Request, output: &OutputSet, name: &Path) -> Result<Self> {
        let (file, path) = (output.create(name)?, output.path(name));
        let syntax = if request.format == Format::Csv { Syntax::Csv } else { Syntax::Json };
        let start = |&table| {
            let file = if syntax == Syntax::Csv { file.try_clone()? } else { output.spool()? };
            Ok(Content::new(table, TableWriter::new(file, syntax, &content::columns(table))?))
        };
        let tables = request.tables.iter().map(start).collect::<io::Result<_>>().at("write", &path)?;
        Ok(Self { file, path, syntax, tables })
    }

    pub fn finish(self, summary: &Summary) -> Result<()> {
        let written = match self.syntax {
            Syntax::Csv => self.tables.into_iter().try_for_each(|content| content.rows.finish().map(drop)),
            Syntax::Json => join(self.tables, summary, self.file),
        };
        written.at("write", &self.path)
    }

    fn each(&mut self, add: impl FnMut(&mut Content) -> io::Result<()>) -> Result<()> {
        self.tables.iter_mut().try_for_each(add).at("write", &self.path)
    }
}

fn join(tables: Vec<Content>, summary: &Summary, mut out: File) -> io::Result<()> {
    let (dispatches, warnings) =
        (serde_json::to_string(&summary.dispatches)?, serde_json::to_string(&summary.warnings)?);
    write!(out, "{{\"schema_version\":{SCHEMA_VERSION},\n\"time_unit\":\"shader cycles\",")?;
    write!(out, "\n\"dispatches\":{dispatches},\n\"warnings\":{warnings}")?;
    for content in tables {
        write!(out, ",\n{}:[", serde_json::to_string(&content.table)?)?;
        let mut spool = content.rows.finish()?;
        spool.rewind()?;
        io::copy(&mut spool, &mut out)?;
        out.write_all(b"]")?;
    }
    out.write_all(b"}\n")
}

impl Sink for Tables {
    fn open(&mut self, dispatch: &Dispatch<'_>) -> Result<()> {
        self.tables.iter_mut().for_each(|content| content.open(dispatch));
        Ok(())
    }

    fn wave(
        &mut self,
        dispatch: &Dispatch<'_>,
        excerpt: Excerpt<'_>,
        analysed: &LoopsAndWaits<'_>,
    ) -> Result<()> {
        self.each(|content| content.wave(dispatch, excerpt, analysed))
    }

    fn close(&mut self, dispatch: &Dispatch<'_>) -> Result<()> {
        self.each(|content| content.close(dispatch))
    }
}
