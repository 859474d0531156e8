add_folder(sweep USES config sim store LIBRARIES GSL::gsl OpenMP::OpenMP_C)
