//! The file around the data.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

const SCRIPT: &str = concat!("\"use strict\";\n", include_str!(concat!(env!("OUT_DIR"), "/page.js")));
const STYLE: &str = include_str!(concat!(env!("OUT_DIR"), "/page.css"));

/// The whole page. The blobs are base64, so the title is the only text of a user's in its markup.
/// Its policy lets nothing run but our script, and lets nothing be fetched.
pub fn document(title: &str, blobs: &[(String, String)]) -> String {
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    let mut html = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="att-launch {}">
<title>{}</title>
<style>{STYLE}</style>
<body>
<div id="page"><p class="loading">Unpacking the trace. This page needs JavaScript, and a browser of 2023 or later.</p></div>
"#,
        hash(SCRIPT),
        hash(STYLE),
        env!("CARGO_PKG_VERSION"),
        title.replace('&', "&amp;").replace('<', "&lt;"),
    );
    for (id, blob) in blobs {
        html.extend([r#"<script type="application/octet-stream" id=""#, id, "\">", blob, "</script>\n"]);
    }
    html.extend(["<script>", SCRIPT, "</script>\n"]);
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_cannot_open_an_element() {
        let html = document("</title><script>&lt;", &[]);
        assert!(html.contains("<title>&lt;/title>&lt;script>&amp;lt;</title>"));
        assert_eq!(html.matches("<script").count(), 1);
    }
}
