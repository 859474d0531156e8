add_folder(store USES model LIBRARIES hdf5::hdf5 hdf5::hdf5_hl PkgConfig::DEFLATE OpenMP::OpenMP_C)
