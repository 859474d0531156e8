add_folder(calibrate USES measure)
