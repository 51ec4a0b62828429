# The links and anchors of the Markdown files, and the docs pages that the code names.
command -v python3 >/dev/null || debian_packages python3 || { skip "Python is not installed"; exit; }
git rev-parse --git-dir >/dev/null 2>&1 || { skip "the links are checked only in a git clone"; exit; }
scripts/check_links.py
