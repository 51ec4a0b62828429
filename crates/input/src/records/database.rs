//! A rocpd database.

use std::path::Path;

use att_formats::rocpd::Reader;
use att_model::{Origin, Result};

use super::agents;
use super::intake::Intake;

/// The metadata that marks an export of waves, whose regions are instructions and whose times are cycles.
const OF_WAVES: &str = "att_time_unit";

pub(super) fn read(intake: &mut Intake, path: &Path) -> Result<()> {
    for partition in Reader::open(path)?.partitions() {
        if partition.metadata(OF_WAVES).is_some() || intake.knows_overlapping(&partition.identity()?) {
            continue;
        }
        let mut source = intake.begin(partition.process()?);
        source.origin = Origin::from_name(&partition.metadata("att_origin").unwrap_or_default());
        for json in partition.agent_records()? {
            agents::add_record(&mut source.process, &serde_json::from_str(&json).unwrap_or_default());
        }
        partition.stream(&mut |record| intake.add(&mut source, record))?;
        intake.close(&mut source)?;
        intake.sources.push(source);
    }
    Ok(())
}
