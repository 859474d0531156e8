add_folder(trace USES support LIBRARIES PkgConfig::ZSTD PkgConfig::DEFLATE)
