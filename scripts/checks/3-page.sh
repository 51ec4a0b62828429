# The HTML page: its format, types and lints, then its behaviour in Chromium, and its main paths in Firefox.
command -v npm >/dev/null || debian_packages nodejs npm || { skip "Node and npm are not installed"; exit; }
# tar needs it for the samples of earlier releases.
command -v zstd >/dev/null || [ ! -d ../shared ] || debian_packages zstd
build_debug
ATT_LAUNCH=$(realpath "${CARGO_TARGET_DIR:-target}/debug/att-launch")
export ATT_LAUNCH
cd viewer
npm ci --no-audit --no-fund --loglevel=error
npm run --silent lint

if [ -n "${CHROMIUM:-}" ] || compgen -c | grep -xE 'chromium|chromium-browser|google-chrome' >/dev/null ||
  debian_packages chromium; then
  npm test --silent
else
  skip "Chromium is not installed, and CHROMIUM names no other"
fi

if [ -n "${FIREFOX:-}" ] || compgen -c | grep -xE 'firefox-esr|firefox' >/dev/null || debian_packages firefox-esr; then
  npm run --silent test:firefox
else
  skip "Firefox is not installed, and FIREFOX names no other"
fi
