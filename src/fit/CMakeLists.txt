add_folder(fit USES config exegesis kernel sim LIBRARIES OpenMP::OpenMP_C)
