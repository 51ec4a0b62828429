# The tests of many ranks run under Open MPI's real mpirun.
command -v mpirun >/dev/null || debian_packages openmpi-bin || skip "Open MPI is not installed"
