add_folder(replay USES sim trace LIBRARIES GSL::gsl)
