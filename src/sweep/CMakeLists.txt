add_folder(sweep USES analysis config replay sim store LIBRARIES GSL::gsl OpenMP::OpenMP_C)
