//! The reader, the validator and the window, on real bundles and on a small one written here.

mod damage;
mod reading;
mod real;
mod roots;
mod sample;
mod window;
