//! One open table: its columns by meaning, and its cells as numbers.

use std::fs::File;
use std::path::{Path, PathBuf};

use att_model::{Code, Error, IoContext, Result, shortened};

use crate::records::table_kind::Kind;
use crate::sheet::{Decimals, Header, Row, Sheet, is_rounded, whole_number};

/// How many rows are looked at to learn how the file writes numbers.
const ROWS_TO_LEARN_FROM: usize = 200;

/// Lists each column with its titles: rocprofv3's, then those of its older releases and of other tools.
macro_rules! columns {
    ($($name:ident: $($title:literal),+;)+) => {
        #[derive(Debug, Clone, Copy)]
        pub(super) enum Column {
            $($name,)+
        }

        const TITLES: &[&[&str]] = &[$(&[$($title),+],)+];
    };
}

columns! {
    Guid: "Guid";
    Origin: "Origin";
    RecordKind: "Kind";
    Start: "Start_Timestamp", "Sample_Timestamp";
    End: "End_Timestamp";
    Process: "Process_Id", "PID";
    Thread: "Thread_Id", "TID";
    Correlation: "Correlation_Id";
    Stream: "Stream_Id";
    Queue: "Queue_Id";
    Agent: "Agent_Id", "GPU_ID";
    Dispatch: "Dispatch_Id";
    KernelId: "Kernel_Id";
    KernelName: "Kernel_Name";
    Lds: "LDS_Block_Size", "Group_Segment_Size", "LDS_Per_Workgroup";
    Scratch: "Scratch_Size", "Private_Segment_Size", "Scratch_Per_Workitem";
    Vgprs: "VGPR_Count", "Arch_VGPR";
    Agprs: "Accum_VGPR_Count", "Accum_VGPR";
    Sgprs: "SGPR_Count", "SGPR";
    GridX: "Grid_Size_X", "Grid_Size";
    GridY: "Grid_Size_Y";
    GridZ: "Grid_Size_Z";
    WorkgroupX: "Workgroup_Size_X", "Workgroup_Size";
    WorkgroupY: "Workgroup_Size_Y";
    WorkgroupZ: "Workgroup_Size_Z";
    CounterName: "Counter_Name";
    CounterValue: "Counter_Value";
    GpuTime: "Gpu_Timestamp";
    AfterLoss: "After_Loss";
    Xcc: "XCC";
    Aid: "AID";
    ShaderEngine: "Shader_Engine";
    ShaderArray: "Shader_Array";
    Wgp: "WGP";
    Instance: "Instance";
    Domain: "Domain";
    Function: "Function";
    Operation: "Operation", "Direction";
    Source: "Source_Agent_Id";
    Destination: "Destination_Agent_Id";
    Bytes: "Allocation_Size", "Bytes";
    Address: "Address";
    Flags: "Alloc_Flags";
    ExecMask: "Exec_Mask";
    Instruction: "Instruction";
    Comment: "Instruction_Comment";
    Issued: "Wave_Issued_Instruction";
    InstructionType: "Instruction_Type";
    StallReason: "Stall_Reason";
    Waves: "Wave_Count";
    Name: "Name";
    Calls: "Calls";
    Total: "TotalDurationNs";
    Mean: "AverageNs";
    Least: "MinNs";
    Greatest: "MaxNs";
    Deviation: "StdDev";
}

pub(super) struct Table {
    pub layout: Layout,
    sheet: Sheet<File>,
}

/// What holds for all rows of a table.
pub(super) struct Layout {
    pub path: PathBuf,
    pub kind: Kind,
    pub header: Header,
    /// A spreadsheet has rounded the times: this is the first of them, with its line.
    pub rounded_time: Option<(String, usize)>,
    positions: Vec<Option<usize>>,
    separator: u8,
    decimals: Decimals,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut first_rows, kind) = open_sheet(path)?;
        let header = Header { titles: first_rows.header.titles.clone() };
        let positions =
            TITLES.iter().map(|titles| titles.iter().find_map(|title| header.column(title))).collect();
        let (separator, decimals) = (first_rows.separator, Decimals::default());
        let mut layout = Layout {
            path: path.to_owned(),
            kind,
            header,
            rounded_time: None,
            positions,
            separator,
            decimals,
        };
        if let Some(missing) = kind.needed_columns().iter().find(|title| !layout.header.has(title)) {
            return Err(layout.invalid(&format!("it has no column {missing}")));
        }
        let texts = [Column::KernelName, Column::Function, Column::Comment, Column::Name];
        first_rows.free_text = texts.into_iter().find_map(|column| layout.position(column));
        let mut sheet = open_sheet(path)?.0;
        sheet.free_text = first_rows.free_text;
        layout.learn_from(first_rows);
        Ok(Self { layout, sheet })
    }

    /// The next row that is no note and no line of sums.
    pub fn next_row(&mut self) -> Result<Option<Cells<'_>>> {
        loop {
            let is_data =
                match self.sheet.advance().map_err(|cause| self.layout.invalid(&cause.to_string()))? {
                    true => Cells { row: self.sheet.row(), layout: &self.layout }.is_data(),
                    false => return Ok(None),
                };
            if is_data {
                return Ok(Some(Cells { row: self.sheet.row(), layout: &self.layout }));
            }
        }
    }
}

fn open_sheet(path: &Path) -> Result<(Sheet<File>, Kind)> {
    let sheet = Sheet::open(File::open(path).at("read", path)?, |header| Kind::of(header).is_some())
        .at("read", path)?;
    let with_kind = sheet.and_then(|sheet| Kind::of(&sheet.header).map(|kind| (sheet, kind)));
    with_kind
        .ok_or_else(|| Code::RecordsInvalid.error(format!("{} has no header that is known", path.display())))
}

impl Layout {
    pub fn position(&self, column: Column) -> Option<usize> {
        self.positions[column as usize]
    }

    pub fn invalid(&self, cause: &str) -> Error {
        Code::RecordsInvalid.error(format!("cannot read {}: {cause}", self.path.display()))
    }

    fn learn_from(&mut self, mut sheet: Sheet<File>) {
        let numbers = [
            Column::CounterValue,
            Column::Mean,
            Column::Deviation,
            Column::Total,
            Column::Start,
            Column::GridX,
        ];
        let [start, end] = [Column::Start, Column::End].map(|column| self.position(column));
        let mut is_first = true;
        for _ in 0..ROWS_TO_LEARN_FROM {
            let Ok(Some(row)) = sheet.next_row() else { break };
            numbers
                .into_iter()
                .for_each(|column| self.decimals.learn(row.text(self.positions[column as usize])));
            // One time may end in zeros by chance.
            if is_first && whole_number(row.text(start)).is_some() {
                let are_rounded = is_rounded(row.text(start)) && is_rounded(row.text(end.or(start)));
                self.rounded_time = are_rounded.then(|| (row.text(start).to_owned(), row.line));
                is_first = false;
            }
        }
    }
}

/// One row of a [`Table`].
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub row: &'a Row,
    pub layout: &'a Layout,
}

impl<'a> Cells<'a> {
    pub fn text(self, column: Column) -> &'a str {
        self.row.text(self.layout.position(column))
    }

    /// `None` for an empty cell.
    pub fn number(self, column: Column) -> Result<Option<u64>> {
        match self.text(column) {
            "" => Ok(None),
            _ => self.needed_number(column).map(Some),
        }
    }

    pub fn needed_number(self, column: Column) -> Result<u64> {
        whole_number(self.text(column))
            .ok_or_else(|| self.wrong(self.layout.position(column), "is no whole number"))
    }

    pub fn small_number(self, column: Column) -> Result<Option<u32>> {
        Ok(self.number(column)?.and_then(|number| number.try_into().ok()))
    }

    pub fn fraction(self, position: Option<usize>) -> Result<f64> {
        let number = self.layout.decimals.number(self.row.text(position), self.layout.separator);
        number.ok_or_else(|| {
            self.wrong(position, "is no number, or its mark could be a decimal one or group digits")
        })
    }

    pub fn wrong(self, position: Option<usize>, fault: &str) -> Error {
        let title =
            position.and_then(|position| self.layout.header.titles.get(position)).map_or("", String::as_str);
        let (cell, line) = (shortened(self.row.text(position), 40), self.row.line);
        self.layout.invalid(&format!("`{cell}` in line {line}, column {title}, {fault}"))
    }

    /// People add sums, units and notes, which have a label in front, few cells, or no number at all.
    fn is_data(self) -> bool {
        let mut filled = self.row.cells().filter(|cell| !cell.is_empty());
        let label = filled.next().unwrap_or_default().trim_end_matches(':');
        let is_sum =
            ["total", "totals", "sum", "grand total"].iter().any(|word| label.eq_ignore_ascii_case(word));
        let has_number =
            || self.row.cells().any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()));
        !is_sum && filled.nth(1).is_some() && has_number()
    }
}
