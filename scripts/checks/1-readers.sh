# Other people's readers, with which tests/export checks what `export` writes.
python_packages 'perfetto==0.59.1' 'protobuf==7.37.1' 'pandas==3.1.2' ||
  skip "the perfetto and pandas packages could not be installed, so exports are not parsed with them"
command -v otf2-print >/dev/null || debian_packages otf2-tools || skip "otf2-print is not installed"
