//! Input files, diagnoses and the list of kernels, on data made for each case.

mod diagnoses;
mod input_files;
mod made_up;
mod stacks;
