add_folder(store USES model LIBRARIES sweep_hdf5 PkgConfig::DEFLATE OpenMP::OpenMP_C)
