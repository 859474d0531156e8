add_folder(config USES model LIBRARIES PkgConfig::MUPARSER)
