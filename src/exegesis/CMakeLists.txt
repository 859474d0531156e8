add_folder(exegesis USES model llvm LIBRARIES PkgConfig::YAML)
