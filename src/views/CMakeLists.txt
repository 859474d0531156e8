add_folder(views USES model sim LIBRARIES PkgConfig::JANSSON)
