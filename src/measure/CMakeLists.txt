add_folder(measure USES kernel sweep)
