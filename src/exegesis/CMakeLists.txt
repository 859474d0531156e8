add_folder(exegesis USES model llvm LIBRARIES PkgConfig::YAML)
target_compile_definitions(sweep_exegesis PRIVATE _GNU_SOURCE) # qsort_r
