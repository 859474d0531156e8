add_folder(sim USES model)
