add_folder(report USES store analysis LIBRARIES PkgConfig::JANSSON)
