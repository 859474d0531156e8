add_folder(model USES support trace)
