# Perfetto's own message classes, with which tests/export reads what `export` writes.
python_packages 'perfetto==0.59.1' 'protobuf==7.37.1' ||
  skip "the perfetto package could not be installed, so Perfetto exports are not parsed"
