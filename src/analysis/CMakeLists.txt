add_folder(analysis USES model LIBRARIES GSL::gsl OpenMP::OpenMP_C)
