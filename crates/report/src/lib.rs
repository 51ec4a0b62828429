//! An analysis or a diff as text, Markdown and JSON.
