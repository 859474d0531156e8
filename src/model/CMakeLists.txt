add_folder(model LIBRARIES PkgConfig::GLIB m)
