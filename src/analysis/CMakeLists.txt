add_folder(analysis USES model LIBRARIES GSL::gsl)
