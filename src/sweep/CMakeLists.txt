add_folder(sweep USES config sim LIBRARIES GSL::gsl)
