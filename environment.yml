# Everything that builds and runs mca-sweep, for a machine where you are not root.
# docs/install.md has the commands, and says where to get the QEMU that `record` needs.
name: mca-sweep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.20
  - ninja
  - pkg-config
  - llvmdev=22
  - clang-22 # compiles C kernels for every CPU
  - hdf5=1.14=nompi*
  - gsl
  - glib>=2.68
  - expat
  - jansson>=2.13
  - yaml
  - muparser
  - libdeflate
  - libxml2-devel
  - zlib
  - zstd
  - cunit
  - python>=3.9
  - h5py
  - matplotlib-base
  - numpy
  - xarray
  - h5netcdf
