//! The reader of a code object: segments, symbols, source lines, metadata and marker names.

pub fn run(input: &[u8]) {
    let folder = crate::support::scratch();
    let path = folder.path().join("1_gfx942_code_object_id_1.out");
    std::fs::write(&path, input).unwrap();
    let Ok(object) = att_rocm::CodeObject::open(&path, Some("gfx942")) else { return };
    for function in object.functions().iter().take(4) {
        object.resources(&function.name);
        for address in function.range.clone().step_by(40).take(16) {
            assert!(object.function_at(address).is_none_or(|found| found.range.start <= address));
            object.source_comment(address);
        }
    }
    object.compilation_folders();
    object.markers();
}
